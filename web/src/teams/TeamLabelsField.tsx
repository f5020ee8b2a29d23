import { parseLabels } from '../text/labels';
import { TextField, type Value } from '../ui/fields';

export const parseTeamLabels = (text: string) => parseLabels('labels', text, 'tier=web');

export function TeamLabelsField(text: Value<string>) {
  return (
    <TextField
      label="Labels"
      name="labels"
      hint="Optional. Such as tier=web, pci=true. Exceptions whose selector matches them apply to the team."
      {...text}
    />
  );
}
