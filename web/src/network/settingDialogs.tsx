import { Link } from 'wouter';
import { api, badInput, ifMatch, type Schema } from '../api/client';
import { subjectName, useQuarantines } from '../api/quarantines';
import { teamlessNamespaces } from '../api/suggestions';
import { ConfirmDialog, FormDialog } from '../changes/dialogs';
import type { Write } from '../changes/write';
import { count, firstFew } from '../text/words';
import { Choices, TextField } from '../ui/fields';
import { fromNames, NamesField, toNames } from '../ui/NamesField';
import { Notice } from '../ui/Notice';
import { useDraft } from '../ui/useDraft';

interface Props {
  settings: Schema<'Settings'>;
  onClose: () => void;
}

/** The review's digest covers the setting that changes. If-Match would let any other setting refuse it. */
const patch =
  (body: Schema<'SettingsPatch'>): Write<Schema<'Settings'>> =>
  (query) =>
    api.PATCH('/network/settings', { params: { query }, body });

function QuarantinesStay() {
  const names = useQuarantines().data?.items.map(subjectName) ?? [];
  if (names.length === 0) return null;
  return (
    <Notice tone="warn" title={`This does not lift ${count(names.length, 'quarantine')}`}>
      Still quarantined afterwards: {firstFew(names, 12)}.
    </Notice>
  );
}

export function IsolationDialog({
  settings,
  onClose,
  onSaved,
}: Props & { onSaved: (saved: Schema<'Settings'>) => void }) {
  const on = !settings.isolation_enabled;
  const state = on ? 'on' : 'off';
  return (
    <ConfirmDialog
      title={`Turn isolation ${state}?`}
      action={`Turn ${state}`}
      done={`Isolation turned ${state}`}
      danger={!on}
      urgent={!on}
      write={patch({ isolation_enabled: on })}
      onSaved={onSaved}
      onClose={onClose}
    >
      {on ? (
        <p>
          This isolates the teams whose own switch is on, and restricts those of them whose egress is set so.
          {settings.blocked_ranges.length > 0 && ' The blocked ranges take effect too.'} Whether open connections
          survive depends on the network plugin. The <Link href="/preview">preview</Link> suggests exceptions.
        </p>
      ) : (
        <p>
          This removes Bulkhead’s network policies, those for egress and blocked ranges included, and leaves those of
          quarantines and everyone else’s in force. Teams and exceptions are kept, and take effect again when you turn
          it back on.
        </p>
      )}
      <QuarantinesStay />
    </ConfirmDialog>
  );
}

export function NodePortsDialog({ settings, onClose }: Props) {
  const open = settings.node_ports === 'closed';
  const action = open ? 'Open node ports' : 'Close node ports';
  return (
    <ConfirmDialog
      title={`${action}?`}
      action={action}
      done={open ? 'Node ports opened' : 'Node ports closed'}
      write={patch({ node_ports: open ? 'open' : 'closed' })}
      onClose={onClose}
    >
      <p>
        {open
          ? 'Isolation will allow everyone, other teams included, on the exposed ports of NodePort and LoadBalancer Services.'
          : 'Isolation will treat the ports of NodePort and LoadBalancer Services like any other.'}{' '}
        Teams with a setting of their own keep it.
      </p>
    </ConfirmDialog>
  );
}

export function ApprovalDialog({ settings, onClose }: Props) {
  const allow = !settings.team_admins_approve;
  return (
    <ConfirmDialog
      title={allow ? 'Let team admins approve requests?' : 'Leave approval to system admins?'}
      action="Save"
      done="Setting saved"
      write={patch({ team_admins_approve: allow })}
      onClose={onClose}
    >
      <p>
        {allow
          ? 'A team’s admins will be able to let other teams reach its services. Nobody approves their own request, and only a system admin lets a restricted team out.'
          : 'Exceptions that team admins have approved stay in force.'}
      </p>
    </ConfirmDialog>
  );
}

export function ReasonDialog({ settings, onClose }: Props) {
  const required = !settings.require_reason;
  return (
    <ConfirmDialog
      title={required ? 'Require a reason on exceptions?' : 'Make the reason optional?'}
      action="Save"
      done="Setting saved"
      write={patch({ require_reason: required })}
      onClose={onClose}
    >
      <p>
        {required && 'An exception will need a reason to be made, widened, approved or resumed, a system admin’s too. '}
        Existing exceptions stay as they are.
      </p>
    </ConfirmDialog>
  );
}

function parseDays(text: string) {
  if (!/^\d{0,9}$/.test(text)) throw badInput('max_exception_days', 'Give a whole number of days, or nothing.');
  return Number(text);
}

export function LifeDialog({ settings, onClose }: Props) {
  const [draft, bind] = useDraft({ days: String(settings.max_exception_days ?? '') });
  const days = draft.days.trim();
  return (
    <FormDialog
      title="Longest life of an exception"
      action="Save"
      done="Setting saved"
      review={
        <p>
          {Number(days)
            ? `An exception will have to expire within ${count(Number(days), 'day')} to be made, widened, approved or resumed.`
            : 'An exception may then last for ever.'}{' '}
          Existing exceptions keep their expiry.
        </p>
      }
      write={(query) => patch({ max_exception_days: parseDays(days) })(query)}
      onClose={onClose}
    >
      <TextField
        label="Days"
        name="max_exception_days"
        inputMode="numeric"
        hint="Leave it empty for no limit. It holds for system admins too."
        {...bind('days')}
      />
    </FormDialog>
  );
}

const platformModes = {
  list: { title: 'Only those that I list', meaning: 'Recommended. A new namespace is not trusted until you add it.' },
  teamless: { title: 'All that are in no team', meaning: 'Whoever can create a namespace can reach every team.' },
};

export function PlatformDialog({ settings, onClose }: Props) {
  const [draft, bind] = useDraft({
    mode: (settings.platform_namespaces ? 'list' : 'teamless') as keyof typeof platformModes,
    names: toNames(settings.platform_namespaces ?? []),
  });
  const names = draft.mode === 'list' ? fromNames(draft.names) : null;
  const admitted = names ? names.join(', ') || 'no namespace but their own' : 'all namespaces that are in no team';
  return (
    <FormDialog
      title="Platform namespaces"
      action="Save"
      done="Platform namespaces saved"
      review={<p>Isolated teams will admit {admitted}. A strict team may admit less.</p>}
      write={(query) =>
        api.PATCH('/network/settings', {
          params: { query, header: ifMatch(settings) },
          body: { platform_namespaces: names },
        })
      }
      onClose={onClose}
    >
      <Choices label="Namespaces that every team admits" choices={platformModes} {...bind('mode')} />
      {draft.mode === 'list' && (
        <NamesField
          label="Namespaces"
          name="platform_namespaces"
          hint="Such as those of your ingress controller and your monitoring."
          from={teamlessNamespaces}
          {...bind('names')}
        />
      )}
    </FormDialog>
  );
}
