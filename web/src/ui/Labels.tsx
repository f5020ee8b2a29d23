export function Labels({ labels = {} }: { labels?: Record<string, string> }) {
  const entries = Object.entries(labels);
  if (entries.length === 0) return null;
  return (
    <span className="labels">
      {entries.map(([key, value]) => (
        <code key={key}>{`${key}=${value}`}</code>
      ))}
    </span>
  );
}
