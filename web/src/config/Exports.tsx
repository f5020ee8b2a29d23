import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { useState } from 'react';
import { api, apiRoot, read } from '../api/client';
import { Form, FormProblem } from '../changes/Form';
import { Button } from '../ui/Button';
import { TextField } from '../ui/fields';
import { saveFile } from '../ui/files';
import { Section, Setting } from '../ui/Page';

/** It fetches the file itself, since a link would save a refusal as if it were the export. */
function ExportToCommit() {
  const [source, setSource] = useState('');
  const download = useMutation({
    mutationFn: () =>
      read(api.GET('/config/export', { params: { query: { source: source.trim() } }, parseAs: 'blob' })),
    onSuccess: (content) => saveFile('bulkhead.yaml', content),
  });
  return (
    <Section
      title="Export a file to commit"
      description="It leaves out the global isolation switch, so applying it never undoes an emergency stop. Applying it takes its records over, so that pruning deletes those that you drop from it."
    >
      <Form error={download.error} onSubmit={() => download.isPending || download.mutate()}>
        <div className="stack readable">
          <TextField
            label="Where it will live"
            name="source"
            required
            maxLength={200}
            placeholder="git/platform"
            hint="A name for the repository. It becomes the file’s source."
            value={source}
            onChange={setSource}
          />
          <FormProblem />
          <div>
            <Button type="submit" icon={Download} disabled={download.isPending}>
              Export
            </Button>
          </div>
        </div>
      </Form>
    </Section>
  );
}

export function Exports() {
  return (
    <>
      <ExportToCommit />
      <div className="card settings">
        <Setting
          title="Full backup"
          description="Every setting too, the global switch included. Do not commit it: applying it would undo an emergency stop."
          actions={
            <a className="button plain" href={`${apiRoot}/config`} download="bulkhead-backup.yaml">
              <Download aria-hidden />
              Download
            </a>
          }
        />
      </div>
    </>
  );
}
