import { admissions, allAdmissions } from '../teams/admitting';
import { useTeam } from '../teams/useTeam';
import { CheckField } from '../ui/fields';
import { setParams, useChoiceParam, useParam } from '../ui/url';

const off = { false: true };

/** What the address asks the preview to assume, beyond what is stored. */
export const useStrictness = () => ({
  admit_platform: useChoiceParam('admit_platform', off),
  admit_own_team: useChoiceParam('admit_own_team', off),
  strict: useParam('strict'),
});

export const strictQuery = ({ admit_platform, admit_own_team, strict }: ReturnType<typeof useStrictness>) => ({
  admit_platform: admit_platform && false,
  admit_own_team: admit_own_team && false,
  strict,
});

export function StrictChoices({ name }: { name: string }) {
  const asked = useStrictness();
  const team = useTeam(name);
  return (
    <div className="row assumptions" role="group" aria-label="Preview a strict team">
      {allAdmissions
        .filter((admission) => team?.[admission] || asked[admission])
        .map((admission) => (
          <CheckField
            key={admission}
            label={`As if it did not admit ${admissions[admission].whom}`}
            name={admission}
            value={Boolean(asked[admission])}
            onChange={(ticked) => setParams({ [admission]: ticked ? 'false' : undefined })}
          />
        ))}
      {asked.strict && (
        <CheckField
          label={`As if ${asked.strict} were strict`}
          name="strict"
          value
          onChange={() => setParams({ strict: undefined })}
        />
      )}
    </div>
  );
}
