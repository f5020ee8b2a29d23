import { Users } from 'lucide-react';
import { Link } from 'wouter';
import { useMe } from '../api/session';
import { Empty } from '../ui/Page';

export function NoTeams() {
  const start = useMe().manages && (
    <Link href="/teams?new=team" className="button primary">
      Create your first team
    </Link>
  );
  return (
    <Empty icon={Users} title="No teams yet" actions={start}>
      A team owns namespaces. Once it is isolated, other teams reach it only through exceptions.
    </Empty>
  );
}
