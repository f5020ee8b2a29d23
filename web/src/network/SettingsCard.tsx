import type { Schema } from '../api/client';
import { useMe } from '../api/session';
import { count, firstFew } from '../text/words';
import { Badge } from '../ui/Badge';
import { ConfirmedSwitch } from '../ui/ConfirmedSwitch';
import { DialogButton } from '../ui/DialogButton';
import { Setting } from '../ui/Page';
import { ApprovalDialog, IsolationDialog, NodePortsDialog, PlatformDialog } from './settingDialogs';

function describePlatform(names: string[] | null) {
  if (!names) return 'Every team admits all namespaces that are in no team. An explicit list is safer.';
  return names.length > 0 ? `Every team admits ${firstFew(names, 6)}.` : 'Teams admit no namespace but their own.';
}

export function SettingsCard({ settings }: { settings: Schema<'Settings'> }) {
  const { manages } = useMe();
  const { isolation_enabled: isolated, platform_namespaces: platform } = settings;
  const portsOpen = settings.node_ports === 'open';
  const toggle = (label: string, checked: boolean, Dialog: typeof IsolationDialog) => (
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
        value={<Badge tone={isolated ? 'good' : 'warn'}>{isolated ? 'On' : 'Off'}</Badge>}
        description={
          isolated
            ? 'Isolated teams admit only their own pods, the platform and the exceptions below. “Applied” means that the API server holds the policies; enforcing them is up to your network plugin.'
            : 'Once this is applied, the cluster holds no NetworkPolicy of Bulkhead’s and every team can reach every other.'
        }
        actions={toggle('Team isolation', isolated, IsolationDialog)}
      />
      <Setting
        title="Open node ports"
        description={
          portsOpen
            ? 'Everyone reaches the ports of NodePort and LoadBalancer Services, other teams included.'
            : 'NodePort and LoadBalancer Services need an exception, unless their team opens them.'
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
            ? 'A team’s admins can approve requests to reach its services, as system admins can.'
            : 'Only system admins approve requests for exceptions.'
        }
        actions={toggle('Team admins approve requests', settings.team_admins_approve, ApprovalDialog)}
      />
    </div>
  );
}
