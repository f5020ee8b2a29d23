import {
  BadgeCheck,
  Bell,
  BookOpen,
  Boxes,
  ClipboardCheck,
  Eye,
  FileCode,
  Grid3x3,
  Inbox,
  KeyRound,
  Network,
  Package,
  Route,
  ScrollText,
  ShieldAlert,
  ShieldCheck,
  Users,
  Waypoints,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useBundlesOffered, useImagesOffered } from '../api/offered';
import { useMe } from '../api/session';
import { RequestCount } from '../exceptions/RequestsPage';
import { FindingCount } from '../findings/FindingCount';
import { SyncWarning } from '../network/SyncPanel';

// These are components, so that their requests are sent only for users who may make them.
const IfImages = ({ children }: { children: ReactNode }) => useImagesOffered() && children;
const IfBundles = ({ children }: { children: ReactNode }) => useBundlesOffered() && children;

export function Navigation({ onNavigate }: { onNavigate: () => void }) {
  const me = useMe();
  const [path] = useLocation();
  const link = (href: string, Icon: LucideIcon, title: string, extra?: ReactNode) => (
    <Link href={href} aria-current={path.startsWith(href) ? 'page' : undefined} onClick={onNavigate}>
      <Icon aria-hidden />
      <span className="grow">{title}</span>
      {extra}
    </Link>
  );
  return (
    <nav aria-label="Main">
      {me.hasAccess && (
        <>
          <p>Cluster</p>
          {link('/teams', Users, 'Teams')}
          {link('/matrix', Grid3x3, 'Who reaches whom')}
          {link('/requests', Inbox, 'Requests', <RequestCount />)}
          {link('/review', ClipboardCheck, 'Access review')}
          {me.seesAll && link('/namespaces', Boxes, 'Namespaces')}
          <IfImages>{link('/images', BadgeCheck, 'Approved images')}</IfImages>
          {me.seesAll && <IfBundles>{link('/bundles', Package, 'Cluster bundles')}</IfBundles>}
          {link('/audit', ScrollText, 'Audit log')}
          <p>Diagnosis</p>
          {link('/connections', Waypoints, 'Connections')}
          {link('/check', Route, 'Check')}
          {link('/findings', ShieldAlert, 'Findings', me.seesAll && <FindingCount />)}
          {link('/preview', Eye, 'Preview')}
        </>
      )}
      {me.onlyApproves && (
        <>
          <p>Cluster</p>
          {link('/images', BadgeCheck, 'Approved images')}
        </>
      )}
      <p>Settings</p>
      {me.hasAccess && link('/settings/network', Network, 'Network', <SyncWarning />)}
      {me.hasAccess && link('/settings/guardrails', ShieldCheck, 'Guardrails')}
      {me.seesAll && link('/settings/notifications', Bell, 'Notifications')}
      {me.seesAll && link('/settings/config', FileCode, 'Config as code')}
      {link('/settings/tokens', KeyRound, 'API tokens')}
      {link('/reference', BookOpen, 'API reference')}
    </nav>
  );
}
