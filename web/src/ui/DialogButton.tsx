import type { ComponentProps } from 'react';
import { Button } from './Button';
import { useOpened, type Opener } from './useOpened';

export function DialogButton({ dialog, ...props }: ComponentProps<typeof Button> & { dialog: Opener }) {
  const [opened, open] = useOpened(dialog);
  return (
    <>
      <Button aria-haspopup="dialog" onClick={open} {...props} />
      {opened}
    </>
  );
}
