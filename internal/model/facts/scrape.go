package facts

import "strconv"

// ScrapeAnnotation asks Prometheus, by convention, to scrape a pod or the pods of a Service.
const ScrapeAnnotation = "prometheus.io/scrape"

// Scrape is what an object's annotations ask of Prometheus.
type Scrape struct {
	// Port is the pod's. With 0 it is each port that the object declares.
	Port int32
}

func scrapeOf(annotations map[string]string) *Scrape {
	if annotations[ScrapeAnnotation] != "true" {
		return nil
	}
	port, err := strconv.ParseUint(annotations["prometheus.io/port"], 10, 16)
	if err != nil {
		return &Scrape{}
	}
	return &Scrape{Port: int32(port)}
}
