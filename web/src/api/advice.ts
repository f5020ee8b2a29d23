import { formatTime } from '../text/time';
import { count } from '../text/words';

export type Params = Record<string, unknown>;

export interface Advice {
  /** Replaces the server's sentence. Like that one, it is in lower case and has no full stop. */
  text?: string;
  link?: { href: string; label: string };
}

const teamView = (team: string, tab = '') => `/teams/${encodeURIComponent(team)}${tab && `/${tab}`}`;

/**
 * The page's own words for the problems whose `detail` names routes, headers or JSON fields.
 * For any other code there is no advice, and the page shows `detail`.
 */
export function adviceFor(code: string | undefined, params: Params, field?: string): Advice | undefined {
  const {
    kind,
    team = '',
    name = '',
    namespace = '',
    service = '',
    ...rest
  } = params as Partial<Record<string, string>>;
  const services = { href: teamView(team, 'services'), label: `Open the services of ${team}` };
  switch (code ?? '') {
    case 'duplicate':
      if (kind === 'service') return { text: `service ${namespace}/${name} is already registered: edit that one` };
      if ((kind === 'exception' || kind === 'request') && rest.id && !('line' in params)) {
        return {
          text: 'an exception with this source, target and ports exists already: change that one instead',
          link: { href: `/settings/network?exception=${encodeURIComponent(rest.id)}`, label: 'Open it' },
        };
      }
      if (kind === 'acknowledgement') return { text: 'someone else has acknowledged this finding meanwhile' };
      if (kind === 'quarantine') return { text: 'it is quarantined already: someone may have just done that' };
      if (kind !== 'team') return undefined;
      return {
        text: `team ${name} already exists: edit that one, or choose another name`,
        link: { href: teamView(name), label: `Open team ${name}` },
      };
    case 'unknown-team':
      // In a form, following a link would lose what was typed.
      return {
        text: `there is no team "${team}"`,
        link: field ? undefined : { href: '/teams', label: 'See all teams' },
      };
    case 'reason-required':
      if ('line' in params) return undefined;
      return {
        text: `the setting “Require a reason” is on, and the exception ${rest.exception} has none: give it one`,
      };
    case 'expiry-too-late':
      if ('line' in params) return undefined;
      return {
        text: `the setting “Longest life of an exception” is ${count(Number(rest.days), 'day')}, so the exception ${rest.exception} must expire by ${formatTime(rest.latest ?? '')}`,
      };
    case 'unknown-member':
      return { text: `team ${team} has no such member: someone may have removed them` };
    case 'unknown-exception':
      return { text: 'there is no such exception: someone may have deleted it' };
    case 'unknown-approval':
      return { text: 'there is no such approval: someone may have withdrawn it' };
    case 'unknown-token':
      return { text: 'there is no such token: someone may have revoked it' };
    case 'unknown-import':
      return { text: 'there is no such import: someone may have removed it' };
    case 'unknown-acknowledgement':
      return { text: 'there is no such acknowledgement: someone may have removed it' };
    case 'unknown-quarantine':
      return { text: 'there is no such quarantine: someone may have lifted it' };
    case 'unknown-audit-entry':
      return { text: 'the audit log has no such entry, or none that you may see' };
    case 'unknown-channel':
      return { text: `there is no channel "${name}": someone may have deleted it` };
    case 'unknown-bundle':
      return { text: `there is no bundle "${name}" here: someone may have deleted it` };
    case 'unknown-route':
    case 'unknown-parameter':
    case 'method-not-allowed':
      return { text: 'the server does not know this request: reload the page, since Bulkhead may have been upgraded' };
    case 'invalid-cursor':
      return { text: 'this page of the list no longer exists: go back to the first one' };
    case 'not-pending':
      return { text: 'this request no longer waits for a decision: someone may have decided or withdrawn it' };
    case 'outcome-unknown':
      return { text: 'the database failed while saving: reload, and look whether it was stored before you try again' };
    case 'namespace-taken':
      // For a platform list and for an exception's target, the server has other advice.
      if (field?.includes('platform') || field?.endsWith('target.namespace')) return undefined;
      return {
        text: `namespace ${namespace} belongs to team ${team}: take it out of that team first`,
        link: { href: teamView(team), label: `Open team ${team}` },
      };
    case 'invalid':
      // Only a time that has passed comes with the server's own.
      return rest.now ? { text: `${rest.value} is in the past: choose a later time` } : undefined;
    case 'unknown-module':
      return field ? { text: `there is no module ${rest.digest}: upload it in the form of a rule first` } : undefined;
    case 'namespace-exists':
      // A config file has no checkbox, and the server's words name its field.
      if ('line' in params) return undefined;
      return { text: `namespace ${namespace} already exists: choose to adopt it, or choose another name` };
    case 'namespace-retired':
      return {
        text: `namespace ${namespace} is retired: release it first`,
        link: { href: '/namespaces', label: 'Open the namespaces' },
      };
    case 'needs-selector':
      return { text: `${rest.reason}. NetworkPolicy needs pod labels: give the service a selector`, link: services };
    case 'needs-ports':
      return { text: `service ${namespace}/${service} declares no ports: add them to the service`, link: services };
    case 'quarantined':
      return { text: `${name} is quarantined, and this would ${rest.reason}: lift the quarantine first` };
    case 'changed-since':
      if (!Number(rest.entry)) return undefined;
      return { link: { href: `/audit?entry=${rest.entry}`, label: 'Open the later change' } };
    case 'same-team':
      // A config file has no checkbox.
      if ('line' in params) return undefined;
      return {
        text: `both ends are in team ${team}, which admits its own pods: to add it all the same, tick “Prepare a strict team or service”`,
      };
    case 'stale':
      return { text: 'someone else changed this first, so nothing was saved' };
    default:
      return undefined;
  }
}
