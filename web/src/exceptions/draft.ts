import { badInput, type Schema } from '../api/client';
import { formatLabels, parseLabels } from '../text/labels';
import { formatPorts, parsePorts } from '../text/ports';
import { splitList } from '../text/words';
import { fromExpiry, toExpiry, type Expiry } from '../ui/ExpiryField';
import { allTeams } from './labels';

/** One end as it is typed. `service` is a name, or `namespace/name`. */
export interface EndDraft<Kind> {
  kind: Kind;
  team: string;
  service: string;
  /** A selector of teams, or `allTeams`. */
  teams: string;
  namespace: string;
  pods: string;
  cidr: string;
  domain: string;
}

export type SourceDraft = EndDraft<Schema<'SourceKind'>>;
export type TargetDraft = EndDraft<Schema<'TargetKind'>>;

export interface Draft {
  source: SourceDraft;
  target: TargetDraft;
  ports: string;
  reason: string;
  expiry: Expiry;
  labels: string;
  insideTeam: boolean;
}

function endDraft<Kind extends string>(
  kind: Kind,
  end: Omit<Schema<'Target'>, 'kind'> & { pods?: string } = {},
): EndDraft<Kind> {
  const { team = '', service = '', teams = allTeams, namespace = '', pods = '', cidr = '', domain = '' } = end;
  const qualified = service && namespace && namespace !== team ? `${namespace}/${service}` : service;
  return { kind, team, service: qualified, teams, namespace: service ? '' : namespace, pods, cidr, domain };
}

export const newDraft = (sourceTeam?: string, targetTeam?: string): Draft => ({
  source: endDraft('service', { team: sourceTeam }),
  target: endDraft('service', { team: targetTeam }),
  ports: '',
  reason: '',
  expiry: toExpiry(),
  labels: '',
  insideTeam: false,
});

export function draftOf(exception: Schema<'NewException'>, terms: Partial<Schema<'PendingEdit'>>): Draft {
  const { source, target, labels, inside_team = false } = exception;
  return {
    source: endDraft(source.kind, source),
    target: endDraft(target.kind ?? (target.teams ? 'teams' : target.service ? 'service' : 'team'), target),
    ports: formatPorts(terms.ports ?? []),
    reason: terms.reason ?? '',
    expiry: toExpiry(terms.expires_at),
    labels: formatLabels(labels),
    insideTeam: inside_team,
  };
}

export function splitService(text: string): { service: string; namespace?: string } {
  const [first = '', ...rest] = text.trim().split('/');
  return rest.length > 0 ? { namespace: first, service: rest.join('/') } : { service: first };
}

function inTeam({ kind, team, service }: SourceDraft | TargetDraft) {
  return { team: team.trim(), ...(kind === 'service' && splitService(service)) };
}

export function targetOf(end: TargetDraft): Schema<'Target'> {
  const { kind } = end;
  switch (kind) {
    case 'service':
    case 'team':
      return inTeam(end);
    case 'teams':
      return { teams: end.teams.trim() };
    case 'namespace':
    case 'cidr':
    case 'domain':
      return { kind, [kind]: end[kind].trim() };
    case 'internet':
    case 'api-server':
      return { kind };
  }
}

/** Text that names no label is sent as it is, to be refused: left out, it would stand for every pod. */
const podsOf = ({ pods }: SourceDraft) => splitList(pods).join(',') || pods.trim() || undefined;

export function sourceOf(end: SourceDraft): Schema<'Source'> {
  const { kind } = end;
  switch (kind) {
    case 'service':
    case 'team':
      return { kind, ...inTeam(end) };
    case 'teams':
      return { kind, teams: end.teams.trim() };
    case 'namespace':
      return { kind, namespace: end.namespace.trim(), pods: podsOf(end) };
    case 'cidr':
      return { kind, cidr: end.cidr.trim() };
    case 'any':
    case 'nodes':
    case 'api-server':
    case 'cilium-ingress':
      return { kind };
  }
}

export function toBody(draft: Draft): Schema<'NewException'> {
  const target = targetOf(draft.target);
  if (target.service === '') throw badInput('target.service', 'Choose a service.');
  return {
    source: sourceOf(draft.source),
    target,
    ports: parsePorts(draft.ports),
    reason: draft.reason.trim(),
    expires_at: fromExpiry(draft.expiry),
    labels: parseLabels('labels', draft.labels, 'ticket=OPS-123'),
    inside_team: draft.insideTeam || undefined,
  };
}

/** An end that was left alone is sent as suggested, with the namespace and the selector that the form leaves out. */
export function toSuggested(draft: Draft, initial: Draft, suggestion: Schema<'NewException'>) {
  const { source, target } = toPatch(draft, initial);
  return {
    ...toBody(draft),
    ...(!source && { source: suggestion.source, source_selector: suggestion.source_selector }),
    ...(!target && { target: suggestion.target, target_selector: suggestion.target_selector }),
  };
}

/** Only what was edited, since editors may not send the ends and the form rounds the expiry to a minute. */
export function toPatch(draft: Draft, initial: Draft): Schema<'ExceptionPatch'> {
  const body = toBody(draft);
  const edited = (key: keyof Draft) => JSON.stringify(draft[key]) !== JSON.stringify(initial[key]);
  return {
    ...(edited('source') && { source: body.source }),
    ...(edited('target') && { target: body.target }),
    ...(edited('ports') && { ports: body.ports }),
    ...(edited('reason') && { reason: body.reason }),
    ...(edited('expiry') && { expires_at: body.expires_at }),
    ...(edited('labels') && { labels: body.labels ?? null }),
    ...(edited('insideTeam') && { inside_team: body.inside_team }),
  };
}
