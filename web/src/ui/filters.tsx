import { useState } from 'react';
import { visibleTeams } from '../api/suggestions';
import { Select } from './fields';
import { Picker } from './Picker';
import { setParams, useChoiceParam, useParam } from './url';
import { useDebounced } from './useDebounced';

/** The text of the page's SearchFilter, once typing has paused. */
export const useSearchText = (param = 'q') => useDebounced(useParam(param)?.trim() || undefined);

export function SearchFilter({ label, param = 'q' }: { label: string; param?: string }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={useParam(param) ?? ''}
      onChange={(event) => setParams({ [param]: event.target.value }, { replace: true })}
    />
  );
}

interface ChoiceProps {
  param: string;
  label: string;
  all: string;
  options: Record<string, string>;
}

export function ChoiceFilter({ param, label, all, options }: ChoiceProps) {
  return (
    <Select<string>
      aria-label={label}
      options={{ '': all, ...options }}
      value={useChoiceParam(param, options) ?? ''}
      onChange={(value) => setParams({ [param]: value })}
    />
  );
}

/**
 * Sets `team` once one is picked or the input is emptied, since a partly typed name is not a team.
 * `clears` names a parameter that belongs to the team before.
 */
export function TeamFilter({ all = 'All teams', clears }: { all?: string; clears?: string }) {
  const team = useParam('team') ?? '';
  const [typed, setTyped] = useState<string>();
  const choose = (name: string) => {
    setTyped(undefined);
    setParams({ team: name.trim(), ...(clears && { [clears]: undefined }) });
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        choose(typed ?? team);
      }}
    >
      <Picker
        aria-label="Filter by team"
        placeholder={all}
        from={visibleTeams}
        value={typed ?? team}
        onPick={choose}
        onChange={(text) => (text ? setTyped(text) : choose(''))}
        onBlurCapture={() => setTyped(undefined)}
      />
    </form>
  );
}

/** One end of a period, as a date. */
export function DateFilter({ param, label }: { param: string; label: string }) {
  return (
    <label className="row">
      <span className="muted">{label}</span>
      <input
        type="date"
        max="9999-12-31"
        value={useParam(param) ?? ''}
        onChange={(event) => setParams({ [param]: event.target.value }, { replace: true })}
      />
    </label>
  );
}
