import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useGuardrails } from '../api/guardrails';
import { useImagesOffered } from '../api/offered';
import { useRules } from '../api/rules';
import { useMe } from '../api/session';
import { RulesSection } from '../rules/RulesSection';
import { DialogButton } from '../ui/DialogButton';
import { Notice } from '../ui/Notice';
import { Facts, Page, Setting } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { Sentence } from '../ui/Prose';
import { useParam } from '../ui/url';
import { AddressesDialog } from './AddressesDialog';
import { ContactDialog, ExemptionsDialog, ProtectDialog, TeamRulesDialog } from './guardrailDialogs';
import {
  addressFacts,
  allowListFacts,
  exemptionFacts,
  GuardrailState,
  notaryFacts,
  Unavailable,
  WebhookTrouble,
  type GuardrailName,
  type Guardrails,
} from './labels';
import { NotaryDialog } from './NotaryDialog';

const details = (shown: boolean, facts: Record<string, ReactNode>) =>
  shown && Object.values(facts).some(Boolean) && <Facts facts={facts} />;

/** A guardrail that is off shows its name and its purpose, and none of its settings. */
function Cards({ guardrails }: { guardrails: Guardrails }) {
  const me = useMe();
  const { protect_isolation: protect, service_addresses: addresses, team_rules: rules } = guardrails;
  const { image_notary: notary } = guardrails;
  const state = (name: GuardrailName) => <GuardrailState guardrails={guardrails} name={name} />;
  const offersNotary = useImagesOffered();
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
        value={state('protect_isolation')}
        description="Keeps tenants from editing Bulkhead’s objects and labels, and from opening an isolated namespace, a restricted team’s egress or a blocked range with a NetworkPolicy, a CiliumNetworkPolicy or external IPs of their own."
        actions={edit('protect isolation', ProtectDialog)}
      />
      <Setting
        title="Service addresses"
        value={state('service_addresses')}
        description="Keeps tenants from choosing the address that MetalLB gives a Service."
        actions={edit('service addresses', AddressesDialog)}
      />
      {details(addresses.mode !== 'off', addressFacts(addresses))}
      {me.seesAll && (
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
        value={state('team_rules')}
        description="A team’s admins write rules for its namespaces, in its Rules tab. No rule is stricter than this mode."
        actions={edit('team rules', TeamRulesDialog)}
      />
      {details(rules.mode !== 'off', allowListFacts(rules))}
      {offersNotary && (
        <Setting
          title="Image notary"
          value={state('image_notary')}
          description={
            <>
              Pins each tag to its digest, and admits only <Link href="/images">approved images</Link>.
            </>
          }
          actions={edit('image notary', NotaryDialog)}
        />
      )}
      {details(notary.mode !== 'off', notaryFacts(notary))}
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

/** Shows a one-line hint, or a warning if the notary is switched on and cannot work. */
function WithoutWebhook({ guardrails }: { guardrails: Guardrails }) {
  const { webhook_unavailable_reason: reason, image_notary: notary } = guardrails;
  if (!reason) return guardrails.webhook?.state === 'up' && <p className="hint">The admission webhook answers.</p>;
  if (notary.mode !== 'off')
    return (
      <Notice
        tone="warn"
        title={
          guardrails.unknown?.image_notary ? 'The image notary may have no effect' : 'The image notary has no effect'
        }
      >
        <Sentence text={reason} />
      </Notice>
    );
  return (
    <p className="hint">
      The image notary, bundles and rules with WASI modules are off. <Sentence text={reason} />
    </p>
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
            <WebhookTrouble guardrails={guardrails} />
            <div className="stack">
              <Cards guardrails={guardrails} />
              <WithoutWebhook guardrails={guardrails} />
            </div>
            {(guardrails.team_rules.mode !== 'off' || hasRules || asked) && <RulesSection />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
