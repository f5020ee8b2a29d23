package e2e

import (
	"net/http"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// holdThroughout lets one write at a time through the proxy, and holds rows against the
// cluster after each. The function that it returns ends that, and requires that they all held.
func holdThroughout(b *harness.Replica, proxy *harness.Proxy, rows ...string) (end func()) {
	expect(b, rows...)
	var mu sync.Mutex
	var writes int
	var gaps []string
	proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/leases") {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		proxy.Upstream.ServeHTTP(w, r)
		writes++
		for _, row := range wrong(b, rows) {
			gaps = append(gaps, row+" failed after "+r.Method+" "+r.URL.Path)
		}
		return true
	})
	return func() {
		b.T.Helper()
		proxy.Inject(nil)
		mu.Lock()
		defer mu.Unlock()
		require.NotZero(b.T, writes)
		require.Empty(b.T, gaps)
	}
}
