import { Switch } from '@base-ui/react/switch';
import { useOpened, type Opener } from './useOpened';

interface Props {
  label: string;
  checked: boolean;
  disabled: boolean;
  dialog: Opener;
}

/** A switch that shows what is stored, and moves only once its dialog has been confirmed. */
export function ConfirmedSwitch({ label, dialog, ...state }: Props) {
  const [opened, open] = useOpened(dialog);
  return (
    <>
      <Switch.Root className="switch" aria-label={label} onCheckedChange={open} {...state}>
        <Switch.Thumb className="switch-thumb" />
      </Switch.Root>
      {opened}
    </>
  );
}
