package packets

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// pageRevision stands for the latest revision, which depends on the tests that ran before.
const pageRevision = "412"

func TestEachRecipeDoesWhatItSays(t *testing.T) {
	s := newScene(t)
	dir := t.TempDir()
	s.onlyTCP()
	s.freshCluster("ingress", "monitoring", "payments", "payments-jobs", "shop", "streaming")
	for _, line := range []string{
		"bulkhead settings update --platform-namespaces kube-system,ingress --yes",
		"bulkhead teams create payments --namespace payments,payments-jobs --adopt --yes",
		"bulkhead teams adopt shop streaming --yes",
		"bulkhead isolation on --all --yes",
	} {
		s.follow(dir, step{line, "..."})
	}
	var (
		web, ledger         = s.exporter("shop", "web", s.node1, app("web"), 9090), s.exporter("payments", "ledger", s.node2, app("ledger"), 8080)
		portal, worker      = s.pod("payments", "portal", s.node1), s.pod("payments-jobs", "worker", s.node1).Host
		kafka, proxy        = s.pod("streaming", "kafka", s.node2), s.pod("ingress", "proxy", s.node2).Host
		prometheus, grafana = s.pod("monitoring", "prometheus", s.node1).Host, s.pod("monitoring", "grafana", s.node1).Host
	)
	s.service(web, forward(80, "8080")...)
	s.service(ledger, forward(80, "80")...)
	s.service(portal, forward(80, "8080")...)
	s.service(kafka, forward(9092, "9090")...)
	s.sweep()

	scraping := func(done bool) []claim {
		return []claim{reachesIf(done, prometheus, web, 9090), reachesIf(done, prometheus, ledger, 8080), blocked(prometheus, web, 8080), blocked(grafana, web, 9090)}
	}
	shared := func(done bool) []claim {
		return []claim{reachesIf(done, web.Host, kafka, 9090), reachesIf(done, worker, kafka, 9090), blocked(grafana, kafka, 9090), blocked(cluster.Outside[0], kafka, 9090)}
	}
	regulated := func(done bool) []claim {
		return []claim{
			reaches(proxy, portal, 8080), reaches(worker, ledger, 80),
			reachesIf(!done, proxy, portal, 9090), reachesIf(!done, worker, portal, 8080), reachesIf(!done, portal.Host, ledger, 80),
		}
	}
	cutOff := []claim{between(false, web, kafka, 9090), blocked(proxy, web, 8080), blocked(prometheus, web, 9090), reaches(s.node1.Host, web, 8080)}
	restored := slices.Concat(shared(true), []claim{reaches(proxy, web, 8080)})
	// after holds what each of the page's console blocks leads to.
	after := [][]claim{scraping(true), shared(true), regulated(false), append(regulated(true), blocked(prometheus, ledger, 8080)), cutOff, restored, shared(false), restored}

	s.expect(slices.Concat(scraping(false), shared(false), regulated(false))...)
	page, err := os.ReadFile("../../docs/recipes.md")
	s.must(err)
	blocks := consoleBlock.FindAllString(string(page), -1)
	if len(blocks) != len(after) {
		t.Fatalf("the page has %d console blocks, and the test knows %d", len(blocks), len(after))
	}
	for i, block := range blocks {
		for _, st := range stepsIn(strings.ReplaceAll(block, pageRevision, strconv.FormatInt(s.revision(), 10))) {
			s.follow(dir, st)
		}
		s.expect(after[i]...)
	}
}
