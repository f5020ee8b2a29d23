package rest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

const (
	nodeReportOperation = "nodeReport"
	// maxReports bounds the memory of the reports that are being read.
	maxReports = 32
)

// nodeReports serves the node agents. It is no part of the API: their token opens nothing else, and no other token opens it.
func (s *server) nodeReports() http.HandlerFunc {
	reading := make(chan struct{}, maxReports)
	take := func(w http.ResponseWriter, r *http.Request) error {
		if s.Agents == nil {
			return problem.New(problem.CodeUnknownRoute, "this server takes no reports from node agents: start it with --agent-token-file. {base_path}/openapi.yaml lists its routes", api.BasePath)
		}
		if err := s.Agents.Authenticate(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); err != nil {
			return err
		}
		select {
		case reading <- struct{}{}:
			defer func() { <-reading }()
		default:
			return problem.New(problem.CodeBusy, "this replica is reading too many reports: send the report again")
		}
		report, err := readReport(w, r)
		if err != nil {
			return err
		}
		return s.Agents.Take(report)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		exchangeOf(r.Context()).operation = nodeReportOperation
		if err := take(w, r); err != nil {
			s.fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusOK)
		_ = json.NewEncoder(w).Encode(nodereport.Receipt{Now: time.Now()})
	}
}

func readReport(w http.ResponseWriter, r *http.Request) (*nodereport.Report, error) {
	if err := limitBody(w, r, nodereport.MaxBytes, bodyTimeout); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if err := checkJSONSize(body, nodereport.MaxBytes); err != nil {
		return nil, err
	}
	var report nodereport.Report
	if err := json.Unmarshal(body, &report); err != nil {
		return nil, problem.New(problem.CodeMalformedRequest, "the body is not a report: {reason:200}", err.Error())
	}
	return &report, nil
}
