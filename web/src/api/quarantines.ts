import { api, type Schema } from './client';
import { useRecord } from './records';

export type Quarantine = Schema<'Quarantine'>;

/** Those that the user may see. */
export const useQuarantines = () =>
  useRecord(['quarantines'], () => api.GET('/network/quarantines', { params: { query: { limit: 1000 } } }));

export interface Subject {
  team?: string;
  namespace?: string;
  service?: string;
}

/** The quarantine that covers all of a team or a service. That of a whole team comes first. */
export function quarantineOver(quarantines: Quarantine[] | undefined, { team, namespace, service }: Subject) {
  const ofTeam = quarantines?.filter((q) => q.team === team) ?? [];
  return (
    ofTeam.find((q) => !q.service) ??
    ofTeam.find((q) => q.service === service && (!namespace || q.namespace === namespace))
  );
}

export function subjectName({ team = '', namespace, service }: Subject) {
  if (!service) return team;
  return `${team}/${service}${namespace && namespace !== team ? ` in ${namespace}` : ''}`;
}
