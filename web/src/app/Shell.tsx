import { useMutation } from '@tanstack/react-query';
import { LogOut, Menu } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { api, read } from '../api/client';
import { useMe } from '../api/session';
import { forgetUnticked } from '../preview/unticked';
import { Button } from '../ui/Button';
import { Warnings } from '../ui/Prose';
import { toast } from '../ui/toasts';
import { Brand } from './Brand';
import { CrashNotice } from './CrashNotice';
import { Navigation } from './Navigation';
import { ThemeToggle } from './ThemeToggle';
import { Views } from './Views';

function Account() {
  const me = useMe();
  const signOut = useMutation({
    mutationFn: () => read(api.DELETE('/session')),
    // Reloading the page leaves nothing of this user in memory.
    onSuccess: () => {
      forgetUnticked();
      location.assign('/login');
    },
    onError: (error) => toast({ tone: 'bad', title: 'You are still signed in', lines: [error.message] }),
  });
  return (
    <div className="account">
      <div>
        <strong title={me.name}>{me.name}</strong>
        <p className="hint">
          {me.admin ? 'System admin' : me.auditor ? 'Auditor' : me.onlyApproves ? 'Image approver' : 'Member'}
          {me.read_only && ', read-only'}
        </p>
      </div>
      <div className="row spread">
        <ThemeToggle />
        <Button variant="quiet" icon={LogOut} onClick={() => signOut.mutate()}>
          Sign out
        </Button>
      </div>
    </div>
  );
}

function GroupWarnings() {
  const { warnings } = useMe();
  return (
    warnings && (
      <div className="page above-page">
        <Warnings warnings={warnings} />
      </div>
    )
  );
}

export function Shell() {
  const [path] = useLocation();
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    scrollTo(0, 0);
    // Tabs keep the focus. Any other link hands it to the new view, as loading a page would.
    if (!document.activeElement?.closest('.tabs, [role=dialog]')) main.current?.focus({ preventScroll: true });
  }, [path]);
  return (
    <div className="shell">
      <header className="sidebar" data-open={menuOpen}>
        <a className="skip button" href="#main">
          Skip to content
        </a>
        <div className="row spread">
          <Brand />
          <span className="narrow-only">
            <Button icon={Menu} aria-expanded={menuOpen} onClick={() => setMenuOpen(!menuOpen)}>
              Menu
            </Button>
          </span>
        </div>
        <Navigation onNavigate={() => setMenuOpen(false)} />
        <Account />
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <GroupWarnings />
        <CrashNotice key={path.split('/')[1]}>
          <Views />
        </CrashNotice>
      </main>
    </div>
  );
}
