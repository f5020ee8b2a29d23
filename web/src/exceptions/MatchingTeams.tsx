import { api } from '../api/client';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { count, firstFew } from '../text/words';
import { Sentence } from '../ui/Prose';
import { useDebounced } from '../ui/useDebounced';

/** Which teams a selector matches at present. Only system admins see every team's labels. */
export function MatchingTeams({ selector: typed }: { selector: string }) {
  const { admin } = useMe();
  const selector = useDebounced(typed.trim());
  const { data, error } = useRecord(
    ['matching teams', selector],
    () => api.GET('/teams', { params: { query: { selector, limit: 100 } } }),
    admin && selector !== '',
  );
  if (!admin || !selector || selector !== typed.trim()) return null;
  if (error) {
    return (
      <p className="caution">
        <Sentence text={error.message.replace(/^selector: /, '')} />
      </p>
    );
  }
  if (!data) return null;
  const names = data.items.map(({ name }) => name);
  if (names.length === 0) return <p className="caution">No team matches now.</p>;
  return (
    <p className="hint">
      {data.next_cursor
        ? `More than ${count(names.length, 'team')} now, such as ${names.slice(0, 8).join(', ')}.`
        : `${count(names.length, 'team')} now: ${firstFew(names, 12)}.`}
    </p>
  );
}
