import { useSettings } from '../api/settings';
import { ExceptionsSection } from '../exceptions/ExceptionsSection';
import { AllQuarantines } from '../quarantine/QuarantineNotices';
import { Page } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { EgressCard } from './EgressCard';
import { FirstSteps } from './FirstSteps';
import { NotEnforced } from './NotEnforced';
import { PluginCard } from './PluginCard';
import { SettingsCard } from './SettingsCard';
import { SyncPanel, SyncProblems } from './SyncPanel';
import { Verification } from './Verification';

export function NetworkPage() {
  return (
    <Page title="Network" above="Settings" actions={<SyncPanel />}>
      <SyncProblems />
      <NotEnforced />
      <AllQuarantines />
      <FirstSteps />
      <PluginCard />
      <Verification />
      <Loaded query={useSettings()}>
        {(settings) => (
          <>
            <SettingsCard settings={settings} />
            <EgressCard settings={settings} />
          </>
        )}
      </Loaded>
      <ExceptionsSection />
    </Page>
  );
}
