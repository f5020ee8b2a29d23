import { X } from 'lucide-react';
import { useState } from 'react';
import type { Schema } from '../api/client';
import { useMe } from '../api/session';
import { useSync } from '../api/sync';
import { ImpactView } from '../changes/ImpactView';
import { count, firstFew } from '../text/words';
import { Badge } from '../ui/Badge';
import { Button } from '../ui/Button';
import { ConfirmedSwitch } from '../ui/ConfirmedSwitch';
import { DialogButton } from '../ui/DialogButton';
import { Section, Setting } from '../ui/Page';
import {
  ApprovalDialog,
  IsolationDialog,
  LifeDialog,
  NodePortsDialog,
  PlatformDialog,
  ReasonDialog,
} from './settingDialogs';

function describePlatform(names: string[] | null) {
  if (!names)
    return 'Every team admits all namespaces that are in no team, unless it is strict. An explicit list is safer.';
  return names.length > 0
    ? `Every team admits ${firstFew(names, 6)}, unless it is strict.`
    : 'Teams admit no namespace but their own.';
}

type Settings = Schema<'Settings'>;

/** The switch says what is wanted. It is green only while the cluster is known to hold that. */
function IsolationState({ on }: { on: boolean }) {
  const { data: sync, error } = useSync();
  const applied = !error && sync?.in_sync;
  return (
    <>
      <Badge tone={!on ? 'warn' : applied ? 'good' : 'neutral'}>{on ? 'On' : 'Off'}</Badge>
      {sync?.in_sync === false && (
        <Badge tone="warn">{sync.unknown?.length ? 'Not known to be applied' : 'Not everything is applied yet'}</Badge>
      )}
    </>
  );
}

export function SettingsCard({ settings }: { settings: Settings }) {
  // Only the reply to the emergency stop has an impact, for whoever could not wait for the review.
  const [impact, setImpact] = useState<Schema<'Impact'>>();
  const dismiss = (
    <Button variant="quiet" icon={X} aria-label="Dismiss the impact" onClick={() => setImpact(undefined)} />
  );
  return (
    <>
      <Switches settings={settings} onSwitched={(saved) => setImpact(saved.impact)} />
      {impact && !settings.isolation_enabled && (
        <div className="card stop-impact">
          <Section title="What turning isolation off does" actions={dismiss}>
            <ImpactView impact={impact} />
          </Section>
        </div>
      )}
    </>
  );
}

function Switches({ settings, onSwitched }: { settings: Settings; onSwitched: (saved: Settings) => void }) {
  const { manages } = useMe();
  const maxDays = settings.max_exception_days;
  const { isolation_enabled: isolated, platform_namespaces: platform } = settings;
  const portsOpen = settings.node_ports === 'open';
  const toggle = (label: string, checked: boolean, Dialog: typeof NodePortsDialog) => (
    <ConfirmedSwitch
      label={label}
      checked={checked}
      disabled={!manages}
      dialog={(close) => <Dialog settings={settings} onClose={close} />}
    />
  );
  return (
    <div className="card settings">
      <Setting
        title="Team isolation"
        value={<IsolationState on={isolated} />}
        description={
          isolated
            ? 'Isolated teams admit their own pods, the platform and the exceptions below, and whatever other NetworkPolicies add. A strict team admits less. “Applied” means that the API server holds the policies; enforcing them is up to your network plugin.'
            : 'Once this is applied, the cluster holds no NetworkPolicy of Bulkhead’s but those of quarantines. Those that others wrote stay in force.'
        }
        actions={
          <ConfirmedSwitch
            label="Team isolation"
            checked={isolated}
            disabled={!manages}
            dialog={(close) => (
              <IsolationDialog
                settings={settings}
                onClose={close}
                onSaved={(saved) => {
                  close();
                  onSwitched(saved);
                }}
              />
            )}
          />
        }
      />
      <Setting
        title="Open node ports"
        description={
          portsOpen
            ? 'Everyone, other teams included, is allowed on the ports of NodePort and LoadBalancer Services, unless their team closes them.'
            : 'Outsiders need an exception to reach an isolated team’s NodePort and LoadBalancer Services, unless the team opens them.'
        }
        actions={toggle('Open node ports', portsOpen, NodePortsDialog)}
      />
      <Setting
        title="Platform namespaces"
        value={<Badge>{platform ? count(platform.length, 'namespace') : 'All without a team'}</Badge>}
        description={describePlatform(platform)}
        actions={
          manages && (
            <DialogButton
              aria-label="Edit platform namespaces"
              dialog={(close) => <PlatformDialog settings={settings} onClose={close} />}
            >
              Edit
            </DialogButton>
          )
        }
      />
      <Setting
        title="Team admins approve requests"
        description={
          settings.team_admins_approve
            ? 'A team’s admins can approve requests to reach its services, and offer access to them, unless the calls come from a restricted team.'
            : 'Only system admins approve requests for exceptions.'
        }
        actions={toggle('Team admins approve requests', settings.team_admins_approve, ApprovalDialog)}
      />
      <Setting
        title="Require a reason"
        description={
          settings.require_reason
            ? 'An exception needs a reason to be made, widened, approved or resumed.'
            : 'An exception’s reason is optional.'
        }
        actions={toggle('Require a reason', Boolean(settings.require_reason), ReasonDialog)}
      />
      <Setting
        title="Longest life of an exception"
        value={<Badge>{maxDays ? count(maxDays, 'day') : 'No limit'}</Badge>}
        description={
          maxDays
            ? 'An exception must expire within this time to be made, widened, approved or resumed.'
            : 'An exception may last for ever.'
        }
        actions={
          manages && (
            <DialogButton
              aria-label="Edit the longest life of an exception"
              dialog={(close) => <LifeDialog settings={settings} onClose={close} />}
            >
              Edit
            </DialogButton>
          )
        }
      />
    </div>
  );
}
