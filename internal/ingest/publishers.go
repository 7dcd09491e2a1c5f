package ingest

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// A Publisher is where one feed is downloaded from.
type Publisher struct {
	Name, Address string
	// OnRequest is set for the large feeds that a plain sync leaves out.
	OnRequest bool
}

// Publishers lists the feeds. The addresses of nvd and osv are folders, and that
// of cve describes its latest release.
func Publishers() []Publisher {
	const github = "https://raw.githubusercontent.com/"
	return []Publisher{
		{Name: "kev", Address: "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json"},
		{Name: "epss", Address: "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz"},
		{Name: "nvd", Address: "https://nvd.nist.gov/feeds/json/cve/2.0/"},
		{Name: "exploitdb", Address: "https://gitlab.com/exploit-database/exploitdb/-/raw/main/files_exploits.csv"},
		{Name: "metasploit", Address: github + "rapid7/metasploit-framework/master/db/modules_metadata_base.json"},
		{Name: "nuclei", Address: github + "projectdiscovery/nuclei-templates/main/cves.json"},
		{Name: "poc", Address: "https://github.com/nomi-sec/PoC-in-GitHub/archive/refs/heads/master.tar.gz"},
		{Name: "cwe", Address: "https://cwe.mitre.org/data/xml/cwec_latest.xml.zip"},
		{Name: "capec", Address: "https://capec.mitre.org/data/archive/capec_latest.zip"},
		{Name: "cve", Address: "https://api.github.com/repos/CVEProject/cvelistV5/releases/latest", OnRequest: true},
		{Name: "osv", Address: "https://osv-vulnerabilities.storage.googleapis.com/", OnRequest: true},
	}
}

// A Feed is one thing to download.
type Feed struct {
	publisher string
	name      string // such as "osv:Go"
	address   *url.URL
}

// Feeds resolves names such as "kev", "osv:Go" and "epss:2024-06-30"; no names
// mean the usual feeds. A mirror, if set, is a folder that holds every file
// under its publisher's name for it. addresses override both, by publisher.
func Feeds(names []string, mirror string, addresses map[string]string) ([]Feed, error) {
	if _, ok := webAddress(mirror); !ok && mirror != "" {
		return nil, errors.New("the mirror's address must start with http:// or https://, and a host")
	}
	known, usual := map[string]string{}, []string{}
	for _, p := range Publishers() {
		if known[p.Name] = p.Address; mirror != "" {
			_, file := path.Split(p.Address)
			known[p.Name] = strings.TrimSuffix(mirror, "/") + "/" + file
		}
		if !p.OnRequest {
			usual = append(usual, p.Name)
		}
	}
	unknown := func(name string) error {
		return fmt.Errorf("unknown feed %q: use %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	for name, address := range addresses {
		if known[name] == "" {
			return nil, unknown(name)
		}
		known[name] = address
	}
	if len(names) == 0 {
		names = usual
	}
	feeds := make([]Feed, len(names))
	for i, name := range names {
		publisher, part, _ := strings.Cut(name, ":")
		if known[publisher] == "" {
			return nil, unknown(name)
		}
		address, ok := webAddress(known[publisher])
		if !ok {
			return nil, fmt.Errorf("the address of %s must start with http:// or https://", publisher)
		}
		switch {
		case publisher == "osv" && part == "":
			return nil, fmt.Errorf("name an ecosystem, as in %q", "osv:Go")
		case publisher == "osv":
			address = address.JoinPath(part, "all.zip")
		case publisher == "epss" && part != "":
			if _, err := time.Parse(time.DateOnly, part); err != nil {
				return nil, fmt.Errorf("%q names no day: write it as in epss:2024-06-30", name)
			}
			address = address.JoinPath("..", "epss_scores-"+part+".csv.gz")
		case part != "":
			return nil, unknown(name)
		}
		feeds[i] = Feed{publisher, name, address}
	}
	return feeds, nil
}

func webAddress(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	return address, err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
}
