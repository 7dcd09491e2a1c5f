// Load browses a running workbench as many clients at once, and prints how long
// each kind of request took. It only reads, and fails if any request does.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	address  = flag.String("url", "http://127.0.0.1:7963", "the server, which must need no token")
	clients  = flag.Int("clients", 32, "clients at once")
	pause    = flag.Duration("pause", 0, "mean wait of a client between its requests")
	duration = flag.Duration("for", 20*time.Second, "length of the run")
	spread   = flag.Int("spread", 2000, "how many trees, searches and vulnerabilities to choose among; the fewer, the more the server's cache answers")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = *clients
	kinds := routes()
	names := slices.Sorted(maps.Keys(kinds))
	var mu sync.Mutex
	var running sync.WaitGroup
	times, failures, end := map[string][]time.Duration{}, 0, time.Now().Add(*duration)
	for client := range *clients {
		running.Go(func() {
			random := rand.New(rand.NewPCG(uint64(client), 0))
			for time.Now().Before(end) {
				time.Sleep(time.Duration(2 * random.Float64() * float64(*pause)))
				name := names[random.IntN(len(names))]
				start := time.Now()
				_, err := get([]string{"", "/api"}[random.IntN(2)], kinds[name][random.IntN(len(kinds[name]))])
				took := time.Since(start)
				mu.Lock()
				if times[name], times["all"] = append(times[name], took), append(times["all"], took); err != nil {
					failures++
					log.Print(err)
				}
				mu.Unlock()
			}
		})
	}
	running.Wait()
	fmt.Printf("%-14s %9s %8s %8s %8s\n", "ms", "requests", "median", "p95", "p99")
	for _, name := range append(names, "all") {
		if sorted := slices.Sorted(slices.Values(times[name])); len(sorted) > 0 {
			at := func(percent int) float64 { return sorted[len(sorted)*percent/100].Seconds() * 1000 }
			fmt.Printf("%-14s %9d %8.1f %8.1f %8.1f\n", name, len(sorted), at(50), at(95), at(99))
		}
	}
	fmt.Printf("%.0f requests a second, %d failed\n", float64(len(times["all"]))/duration.Seconds(), failures)
	os.Exit(min(failures, 1))
}

// routes returns the paths of each kind of request, made from what the base holds.
func routes() map[string][]string {
	kinds := map[string][]string{"overview": {"/"}, "queue": {"/review"}}
	for _, t := range list("/trees?") {
		kinds["tree"] = append(kinds["tree"], "/trees/"+t.ID)
		words := strings.Fields(t.Goal)
		kinds["search"] = append(kinds["search"], "/trees?q="+url.QueryEscape(strings.Join(words[:min(len(words), 2)], " ")))
		kinds["filter"] = append(kinds["filter"], "/trees?cwe="+t.CWE, "/trees?novelty=early&stride="+t.Stride)
	}
	for i, v := range list("/vulnerabilities?skip_kev=true&") {
		kinds["vulnerability"] = append(kinds["vulnerability"], "/vulnerabilities/"+v.ID)
		kinds["ranking"] = append(kinds["ranking"], fmt.Sprint("/vulnerabilities?offset=", i/20*20))
	}
	return kinds
}

type item struct{ ID, Goal, CWE, Stride string }

func list(path string) (items []item) {
	for more := true; more && len(items) < *spread; {
		var page struct {
			Items []item
			Next  int `json:"next_offset"`
		}
		body, err := get("/api", fmt.Sprintf("%slimit=%d&offset=%d", path, min(200, *spread-len(items)), len(items)))
		if err == nil {
			err = json.Unmarshal(body, &page)
		}
		if err != nil {
			log.Fatal(err)
		}
		items, more = append(items, page.Items...), page.Next > 0
	}
	return items
}

// get fetches a page or, with the prefix "/api", the same from the API.
func get(prefix, path string) ([]byte, error) {
	if same, ok := map[string]string{"/": "/stats", "/review": "/trees?waiting=true"}[path]; ok && prefix != "" {
		path = same
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, *address+prefix+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	return io.ReadAll(response.Body)
}
