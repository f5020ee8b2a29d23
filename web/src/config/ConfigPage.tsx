import { X } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { ApiError, badInput, position, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { upload } from '../api/upload';
import { Form, FormProblem } from '../changes/Form';
import { StaleNotice } from '../changes/StaleNotice';
import { useReviewedWrite, type ReviewedWrite } from '../changes/useReviewedWrite';
import { breaksSomething } from '../changes/verdict';
import { count, formatBytes } from '../text/words';
import { selectFault } from '../ui/AreaField';
import { Button } from '../ui/Button';
import { CheckField, Field, TextField } from '../ui/fields';
import { FileButton, FileDrop } from '../ui/files';
import { Page, Section } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { Exports } from './Exports';
import { Review } from './Review';

const maxBytes = 32 << 20;

interface Draft {
  text: string;
  /** Takes the place of `text`. It is sent undecoded, since the server knows more encodings. */
  file?: File;
  source: string;
  prune: boolean;
}

const blank: Draft = { text: '', source: '', prune: false };

/** Reads the file before sending it, since a failed upload would not say that it has changed on the disk. */
async function send({ text, file, source, prune }: Draft, mode: object) {
  const content = file ?? new Blob([text]);
  if (!file && !text.trim()) throw badInput('file', 'Paste a file, or choose one.');
  if (content.size > maxBytes) throw badInput('file', `The file is over ${formatBytes(maxBytes)}. Split it.`);
  const bytes = await content.arrayBuffer().catch(() => {
    throw badInput('file', 'The file has changed or gone since you chose it. Choose it again.');
  });
  const query = { source: source.trim() || undefined, prune: prune || undefined };
  return upload('/config/apply', new Blob([bytes]), { query: { ...query, ...mode } });
}

/** An error that names no other field is shown on the file. */
function asFileError(error: Error | null) {
  const ours = error instanceof ApiError && [400, 409, 413, 422].includes(error.status);
  if (!ours || ['file', 'source', 'prune'].includes(error.field ?? '')) return error;
  const { field, params, message } = error;
  if (!field || typeof params.line !== 'number') return badInput('file', message, params);
  // The line goes first, since that is what a reader looks for.
  return badInput('file', `line ${params.line}, ${field}: ${message.slice(position(field, params).length)}`, params);
}

type Change = ReviewedWrite<Schema<'Applied'>>;

function DryRun({ change, result }: { change: Change; result: Schema<'Applied'> }) {
  const { manages } = useMe();
  const view = useRef<HTMLDivElement>(null);
  useEffect(() => {
    view.current?.focus({ preventScroll: true });
    view.current?.scrollIntoView();
  }, []);
  const deleted = result.changes.filter(({ action }) => action === 'delete').length;
  const danger = deleted > 0 || breaksSomething(result.dry_run?.impact);
  return (
    <div ref={view} className="landing" tabIndex={-1}>
      <Section title="Dry run" description="Nothing has been changed yet.">
        <StaleNotice of={change} />
        <Review result={result} />
        {manages && (
          <div className="footer stack">
            {change.saveError && <Problem error={change.saveError} />}
            <Button variant={danger ? 'danger' : 'primary'} disabled={change.saving} onClick={change.confirm}>
              {change.saving ? 'Applying…' : deleted > 0 ? `Apply and delete ${count(deleted, 'record')}` : 'Apply'}
            </Button>
          </div>
        )}
      </Section>
    </div>
  );
}

function Apply() {
  const [draft, setDraft] = useState(blank);
  const area = useRef<HTMLTextAreaElement>(null);
  const change: Change = useReviewedWrite({
    write: (mode) => send(draft, mode),
    done: 'File applied',
    onSaved: () => {
      change.discard();
      setDraft({ ...draft, prune: false });
    },
  });
  const { review, saving } = change;
  const error = useMemo(() => asFileError(review.error), [review.error]);
  useEffect(() => {
    if (error) selectFault(area.current, error);
  }, [error]);
  // A dry run is valid only for the draft that it was made from.
  const edit = (changes: Partial<Draft>) => {
    if (saving) return;
    change.discard();
    setDraft({ ...draft, ...changes });
  };
  const { file } = draft;
  const choose = (chosen: File) => edit({ file: chosen });
  return (
    <>
      <Section
        title="Apply a file"
        description="All of it is applied, or nothing. It is refused if one of its tests would fail."
        actions={<FileButton onFile={choose}>Choose a file</FileButton>}
      >
        <FileDrop onFile={choose}>Drop the file to review it</FileDrop>
        <Form error={error} onSubmit={() => review.isFetching || change.start()}>
          <div className="stack" inert={saving}>
            <Field label="File" name="file">
              {(control) =>
                file ? (
                  <div className="row">
                    <input {...control} className="grow" readOnly value={`${file.name} (${formatBytes(file.size)})`} />
                    <Button icon={X} aria-label="Remove the file" onClick={() => edit({ file: undefined })} />
                  </div>
                ) : (
                  <textarea
                    {...control}
                    ref={area}
                    rows={10}
                    wrap="off"
                    spellCheck={false}
                    placeholder="Paste YAML or JSON here, or drop a file."
                    value={draft.text}
                    onChange={(event) => edit({ text: event.target.value })}
                  />
                )
              }
            </Field>
            <div className="stack readable">
              <TextField
                label="Source"
                name="source"
                maxLength={200}
                placeholder="As the file says"
                hint="Names where the file lives, such as a repository. The records that it creates or takes over are marked with it."
                value={draft.source}
                onChange={(source) => edit({ source })}
              />
              <CheckField
                label="Prune"
                name="prune"
                hint="Also delete the records that this source owns and the file no longer holds. The review names what stays."
                value={draft.prune}
                onChange={(prune) => edit({ prune })}
              />
            </div>
            {!review.data && <StaleNotice of={change} />}
            <FormProblem />
            <div>
              <Button type="submit" variant={review.data ? 'plain' : 'primary'} disabled={review.isFetching}>
                {review.isFetching ? 'Reviewing…' : 'Review'}
              </Button>
            </div>
          </div>
        </Form>
      </Section>
      {review.data && <DryRun change={change} result={review.data.reply} />}
    </>
  );
}

export function ConfigPage() {
  return (
    <Page title="Config as code" above="Settings">
      <Exports />
      {useMe().admin && <Apply />}
    </Page>
  );
}
