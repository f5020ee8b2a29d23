package rest

import "context"

// The routes of stored traffic and of the preview.

func (s *server) GetFlows(ctx context.Context, _ GetFlowsRequestObject) (GetFlowsResponseObject, error) {
	summary, err := s.Queries.GetFlows(ctx, who(ctx))
	return GetFlows200JSONResponse(summary), err
}

func (s *server) ImportFlows(ctx context.Context, r ImportFlowsRequestObject) (ImportFlowsResponseObject, error) {
	p := r.Params
	imported, err := s.Commands.ImportFlows(ctx, who(ctx), options(p.Wait, p.DryRun, p.Expect, nil), val(p.Name), val(p.Replace), r.Body)
	return ImportFlows200JSONResponse(imported), err
}

func (s *server) DeleteFlows(ctx context.Context, r DeleteFlowsRequestObject) (DeleteFlowsResponseObject, error) {
	result, err := s.Commands.DeleteFlows(ctx, who(ctx), options(r.Params.Wait, r.Params.DryRun, r.Params.Expect, nil))
	if silent(result) {
		return DeleteFlows204Response{}, err
	}
	return DeleteFlows200JSONResponse{OutcomeReplyJSONResponse(result.Value)}, err
}

func (s *server) ScanWorkloads(ctx context.Context, r ScanWorkloadsRequestObject) (ScanWorkloadsResponseObject, error) {
	scan, err := s.Commands.ScanWorkloads(ctx, who(ctx), options(r.Params.Wait, r.Params.DryRun, r.Params.Expect, nil))
	return ScanWorkloads200JSONResponse(scan), err
}

func (s *server) GetPreview(ctx context.Context, r GetPreviewRequestObject) (GetPreviewResponseObject, error) {
	preview, err := s.Queries.GetPreview(ctx, who(ctx), r.Params)
	return GetPreview200JSONResponse(preview), err
}

func (s *server) AcceptSuggestions(ctx context.Context, r AcceptSuggestionsRequestObject) (AcceptSuggestionsResponseObject, error) {
	result, err := s.Commands.AcceptSuggestions(ctx, who(ctx), options(r.Params.Wait, r.Params.DryRun, r.Params.Expect, nil), r.Body.Suggestions)
	return AcceptSuggestions200JSONResponse(changed(ctx, result)), err
}

func (s *server) DeleteFlowImport(ctx context.Context, r DeleteFlowImportRequestObject) (DeleteFlowImportResponseObject, error) {
	result, err := s.Commands.DeleteFlowImport(ctx, who(ctx), options(r.Params.Wait, r.Params.DryRun, r.Params.Expect, nil), r.ID)
	if silent(result) {
		return DeleteFlowImport204Response{}, err
	}
	return DeleteFlowImport200JSONResponse{OutcomeReplyJSONResponse(result.Value)}, err
}
