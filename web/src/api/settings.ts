import { api } from './client';
import { useRecord } from './records';

export const useSettings = () => useRecord(['settings'], () => api.GET('/network/settings'));
