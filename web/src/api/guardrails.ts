import { api } from './client';
import { useRecord } from './records';

export const useGuardrails = () => useRecord(['guardrails'], () => api.GET('/guardrails'));
