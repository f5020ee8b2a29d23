import { api } from '../api/client';
import { useRecord } from '../api/records';

export const useTeam = (team: string) =>
  useRecord(['team', team], () => api.GET('/teams/{team}', { params: { path: { team } } })).data;
