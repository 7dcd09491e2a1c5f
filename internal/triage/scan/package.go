package scan

import (
	"cmp"
	"strings"

	"github.com/package-url/packageurl-go"

	"synat/internal/version"
)

// A Package is installed software, named alike whichever scanner found it. Any
// field may be empty.
type Package struct {
	// Ecosystem is a package URL's type, such as "deb" or "maven".
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"package,omitempty"`
	Version   string `json:"installed,omitempty"`
}

// Order returns the order of the package's versions.
func (p Package) Order() version.Order { return version.Order(p.Ecosystem) }

// newPackage goes by the package URL where there is one, as scanners agree on it.
func newPackage(kind, name, installed, purl string) Package {
	p := Package{ecosystem(kind), name, installed}
	u, err := packageurl.FromString(purl)
	if err != nil {
		return p
	}
	p.Ecosystem, p.Version = ecosystem(u.Type), cmp.Or(installed, u.Version)
	switch {
	case u.Namespace == "" || p.Order().Distribution():
		p.Name = cmp.Or(name, u.Name)
	case u.Type == "maven":
		p.Name = u.Namespace + ":" + u.Name
	case !strings.Contains(name, "/"):
		p.Name = u.Namespace + "/" + u.Name
	}
	return p
}

func ecosystem(kind string) string {
	kind, _, _ = strings.Cut(strings.ToLower(kind), ":")
	switch kind {
	case "debian", "ubuntu", "dpkg":
		return "deb"
	case "redhat", "red hat", "centos", "rocky", "rocky linux", "alma", "almalinux", "amazon", "oracle", "fedora",
		"photon", "suse", "opensuse", "opensuse.leap", "sles", "cbl-mariner", "azurelinux":
		return "rpm"
	case "alpine", "wolfi", "chainguard":
		return "apk"
	case "jar", "pom", "gradle", "sbt", "java-archive":
		return "maven"
	case "node-pkg", "yarn", "pnpm", "bun":
		return "npm"
	case "python", "python-pkg", "pip", "pipenv", "poetry", "uv":
		return "pypi"
	case "go", "gomod", "gobinary", "go-module":
		return "golang"
	case "rubygems", "bundler", "gemspec":
		return "gem"
	case "crates.io", "rust-crate", "rustbinary":
		return "cargo"
	case "packagist", "php-composer":
		return "composer"
	case "dotnet", "dotnet-core":
		return "nuget"
	}
	return kind
}
