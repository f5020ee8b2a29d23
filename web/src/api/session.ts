import { useQuery } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { sessionKey } from './cache';
import { api, read, type Schema } from './client';

export const useSession = () => useQuery({ queryKey: sessionKey, queryFn: () => read(api.GET('/session')) });

export const MeContext = createContext<Schema<'Me'> | undefined>(undefined);

const ranks: Record<Schema<'Role'>, number> = { viewer: 1, editor: 2, admin: 3 };

/** Who is signed in, and which controls to offer them. The server decides what they may do. */
export function useMe() {
  const me = use(MeContext);
  if (!me) throw new Error('useMe needs a signed-in user');
  const teamsAs = (role: Schema<'Role'>) => me.teams.filter((m) => ranks[m.role] >= ranks[role]).map((m) => m.team);
  const manages = me.admin && !me.read_only;
  const editedTeams = me.read_only ? [] : teamsAs('editor');
  const seesAll = me.admin || Boolean(me.auditor);
  const hasAccess = seesAll || me.teams.length > 0;
  return {
    ...me,
    hasAccess,
    /** They see the approved images, and may read neither the settings nor the list of teams. */
    onlyApproves: !hasAccess && Boolean(me.approves_images),
    /** A system admin or an auditor. It says what to show, and never what may be changed. */
    seesAll,
    manages,
    editedTeams,
    /** The teams in which they may write as an admin. */
    ledTeams: me.read_only ? [] : teamsAs('admin'),
    sees: (team: string) => seesAll || teamsAs('viewer').includes(team),
    writesAs: (role: Schema<'Role'>, team: string) => manages || (!me.read_only && teamsAs(role).includes(team)),
  };
}
