package flows_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/flows"
)

var streamTime = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func taken(s *flows.Stream) string {
	batch := s.Take("", streamTime)
	lines := describe(&traffic.File{Flows: batch.Flows})
	for _, gap := range batch.Gaps {
		lines = append(lines, fmt.Sprintf("%d %s on %q", gap.Lost, gap.Cause, gap.Node))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// Each line of the file has a flow in both forms, as Cilium 1.20.5's own Go code writes them.
func TestAStreamReadsProtobufAsAFileIsRead(t *testing.T) {
	text, err := os.ReadFile("testdata/hubble-protobuf.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	sorted := func(flows []traffic.Flow) (lines []string) {
		for _, f := range flows {
			lines = append(lines, fmt.Sprintf("%+v", f))
		}
		slices.Sort(lines)
		return lines
	}
	stream := flows.NewStream(traffic.HubbleFeed)
	for line := range strings.Lines(string(text)) {
		var sample struct{ Protobuf []byte }
		if err := json.Unmarshal([]byte(line), &sample); err != nil {
			t.Fatal(err)
		}
		_ = stream.ReadHubble(sample.Protobuf, "n1", streamTime)
		clear(sample.Protobuf) // A feed reuses its buffer.
	}
	file, err := flows.Read(strings.NewReader(string(text)), "")
	if err != nil || len(file.Flows) == 0 {
		t.Fatal(file, err)
	}
	batch := stream.Take("", streamTime)
	if diff := cmp.Diff(sorted(file.Flows), sorted(batch.Flows)); diff != "" || len(batch.Gaps) > 0 {
		t.Error(diff, batch.Gaps)
	}
}

func field(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

func number(field protowire.Number, value int) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(value)))
}

// datagram is a flow between two pods, each given as namespace/name.
func datagram(from string, sourcePort int, to string, port int) []byte {
	pod := func(end string) string {
		namespace, name, _ := strings.Cut(end, "/")
		return field(3, namespace) + field(5, name)
	}
	return []byte(field(6, field(2, number(1, sourcePort), number(2, port))) + field(8, pod(from)) + field(9, pod(to)))
}

func TestAStreamKnowsAnAnswerByTheCallOfAnEarlierBatch(t *testing.T) {
	s := flows.NewStream(traffic.HubbleFeed)
	_ = s.ReadHubble(datagram("shop/web", 40000, "data/db", 8125), "n1", streamTime)
	if got := taken(s); got != "shop/web > data/db 8125/UDP" {
		t.Errorf("the call: %s", got)
	}
	// An answer keeps the call in mind, however long they go on.
	for hour := range 5 {
		_ = s.ReadHubble(datagram("data/db", 8125, "shop/web", 40000), "n1", streamTime)
		if got := s.Take("", streamTime.Add(time.Duration(hour)*time.Hour)).Flows; len(got) > 0 {
			t.Errorf("the answer after %d hours: %v", hour, got)
		}
	}
}

func TestABadFlowIsAGapAndTheStreamGoesOn(t *testing.T) {
	good := datagram("shop/web", 40000, "data/db", 53)
	s := flows.NewStream(traffic.HubbleFeed)
	for name, message := range map[string][]byte{
		"cut short": good[:len(good)-1], "no port": datagram("shop/web", 40000, "data/db", 70000),
		"no namespace": datagram("Shop!/web", 40000, "data/db", 53), "the same again": datagram("Shop!/web", 40000, "data/db", 53),
		"a damaged end": append(slices.Clone(good), field(8, "\xff")...), "no source": append(slices.Clone(good), field(8)...),
	} {
		if err := s.ReadHubble(message, "n1", streamTime); err == nil || strings.HasPrefix(err.Error(), "line") {
			t.Errorf("%s: %v", name, err)
		}
	}
	_ = s.ReadHubble(good, "n1", streamTime)
	if got := taken(s); got != "6 unreadable on \"n1\"\nshop/web > data/db 53/UDP" {
		t.Error(got)
	}
	if got := taken(s); got != "" {
		t.Errorf("the next batch: %s", got)
	}

	s = flows.NewStream(traffic.WhiskerFeed)
	for _, text := range []string{`{"dest_port":`, whisker(`"protocol":""`), whisker()} {
		_, _ = s.ReadWhisker([]byte(text), streamTime)
	}
	if got := taken(s); got != "2 unreadable on \"\"\n"+webToDB {
		t.Error(got)
	}
}

func TestAStreamPassesAFilesLimitsInBoundedMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const distinct = traffic.MaxConnections + 1
	s, before, read := flows.NewStream(traffic.HubbleFeed), heap(), 0
	for i := range distinct {
		if err := s.ReadHubble(datagram(fmt.Sprintf("shop/job%d", i/4), 40000, "data/db", 1+i%30000), "n1", streamTime); err != nil {
			t.Fatal(err)
		}
		if s.Full() || i == distinct-1 {
			read += len(s.Take("", streamTime).Flows)
		}
	}
	if grown := heap() - before; read != distinct || grown > 40<<20 {
		t.Errorf("%d of %d connections were read, in %d MiB", read, distinct, grown>>20)
	}
	runtime.KeepAlive(s)
}

func FuzzStream(f *testing.F) {
	f.Add(datagram("shop/web", 40000, "data/db", 53))
	f.Fuzz(func(t *testing.T, message []byte) {
		s := flows.NewStream(traffic.HubbleFeed)
		err := s.ReadHubble(message, "n1", streamTime)
		if batch := s.Take("", streamTime); (err != nil) != (len(batch.Gaps) > 0) {
			t.Errorf("the error is %v, and the gaps are %v", err, batch.Gaps)
		}
	})
}
