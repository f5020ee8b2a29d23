import type { LucideIcon } from 'lucide-react';
import { useEffect, useId, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { Badge } from './Badge';

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Bulkhead`;
  }, [title]);
}

function Heading({ description, actions, children }: Omit<Props, 'title'>) {
  return (
    <div className="heading">
      <div className="grow">
        {children}
        {description && <p className="muted">{description}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Page({ title, above, badge, children, ...rest }: Props & { above?: ReactNode; badge?: ReactNode }) {
  useTitle(title);
  return (
    <div className="page">
      <Heading {...rest}>
        {above && <div className="above">{above}</div>}
        <div className="row">
          <h1>{title}</h1>
          {badge}
        </div>
      </Heading>
      {children}
    </div>
  );
}

export function Section({ title, badge, children, ...rest }: Props & { badge?: ReactNode }) {
  const id = useId();
  return (
    <section className="stack" aria-labelledby={id}>
      <Heading {...rest}>
        <div className="row">
          <h2 id={id}>{title}</h2>
          {badge}
        </div>
      </Heading>
      {children}
    </section>
  );
}

/** One row of a card of settings. */
export function Setting({ title, value, description, actions }: Omit<Props, 'children'> & { value?: ReactNode }) {
  return (
    <Heading description={description} actions={actions}>
      <div className="row">
        <h2>{title}</h2>
        {value}
      </div>
    </Heading>
  );
}

export function Empty({ icon: Icon, title, actions, children }: Omit<Props, 'description'> & { icon: LucideIcon }) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {actions}
    </div>
  );
}

/** Tabs that are links, so that each has a URL. */
export function Tabs({ label, tabs }: { label: string; tabs: { href: string; title: string; count?: number }[] }) {
  const [path] = useLocation();
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ href, title, count }) => (
        <Link key={href} href={href} aria-current={href.split('?')[0] === path ? 'page' : undefined}>
          {title} {count ? <Badge>{count.toLocaleString('en')}</Badge> : null}
        </Link>
      ))}
    </nav>
  );
}

/** Labelled values. Those that are absent are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
