import type { ReactNode } from 'react';
import { useGuardrails } from '../api/guardrails';
import { useRules } from '../api/rules';
import { useMe } from '../api/session';
import { RulesSection } from '../rules/RulesSection';
import { DialogButton } from '../ui/DialogButton';
import { Facts, Page, Setting } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { useParam } from '../ui/url';
import { AddressesDialog } from './AddressesDialog';
import { ContactDialog, ExemptionsDialog, ProtectDialog, TeamRulesDialog } from './guardrailDialogs';
import { addressFacts, allowListFacts, exemptionFacts, ModeBadge, Unavailable, type Guardrails } from './labels';

const details = (shown: boolean, facts: Record<string, ReactNode>) =>
  shown && Object.values(facts).some(Boolean) && <Facts facts={facts} />;

/** What is off shows its name and its purpose, and none of its settings. */
function Cards({ guardrails }: { guardrails: Guardrails }) {
  const me = useMe();
  const { available, protect_isolation: protect, service_addresses: addresses, team_rules: rules } = guardrails;
  const edit = (what: string, Dialog: typeof ProtectDialog) =>
    me.manages && (
      <DialogButton aria-label={`Edit ${what}`} dialog={(close) => <Dialog guardrails={guardrails} onClose={close} />}>
        Edit
      </DialogButton>
    );
  return (
    <div className="card settings">
      <Setting
        title="Protect isolation"
        value={<ModeBadge mode={protect.mode} idle={!available} />}
        description="Keeps tenants from editing Bulkhead’s objects and labels, and from opening an isolated namespace with a NetworkPolicy or external IPs of their own."
        actions={edit('protect isolation', ProtectDialog)}
      />
      <Setting
        title="Service addresses"
        value={<ModeBadge mode={addresses.mode} idle={!available} />}
        description="Keeps tenants from choosing the address that MetalLB gives a Service."
        actions={edit('service addresses', AddressesDialog)}
      />
      {details(addresses.mode !== 'off', addressFacts(addresses))}
      {me.admin && (
        <>
          <Setting
            title="Exemptions"
            description="Who passes the two guardrails above, besides Bulkhead, cluster admins and whoever else RBAC allows to bypass them."
            actions={edit('exemptions', ExemptionsDialog)}
          />
          {details(protect.mode !== 'off' || addresses.mode !== 'off', exemptionFacts(guardrails))}
        </>
      )}
      <Setting
        title="Team rules"
        value={<ModeBadge mode={rules.mode} idle={!available} />}
        description="A team’s admins write rules for its namespaces, in its Rules tab. No rule is stricter than this mode."
        actions={edit('team rules', TeamRulesDialog)}
      />
      {details(rules.mode !== 'off', allowListFacts(rules))}
      <Setting
        title="Contact"
        description={
          guardrails.contact ? `Each denial ends with “${guardrails.contact}”.` : 'Denials name nobody to ask.'
        }
        actions={edit('contact', ContactDialog)}
      />
    </div>
  );
}

export function GuardrailsPage() {
  const hasRules = Boolean(useRules().data?.items.length);
  const asked = [useParam('rule'), useParam('new')].some(Boolean);
  return (
    <Page
      title="Guardrails"
      above="Settings"
      description="Writes that the API server stops in teams’ namespaces, even while Bulkhead is down."
    >
      <Loaded query={useGuardrails()}>
        {(guardrails) => (
          <>
            <Unavailable guardrails={guardrails} />
            <Cards guardrails={guardrails} />
            {(guardrails.team_rules.mode !== 'off' || hasRules || asked) && <RulesSection />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
