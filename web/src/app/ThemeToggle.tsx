import { Monitor, Moon, Sun } from 'lucide-react';
import { useState } from 'react';
import { Button } from '../ui/Button';
import { chooseTheme, currentTheme, themes, type Theme } from './theme';

const icons = { system: Monitor, light: Sun, dark: Moon };

export function ThemeToggle() {
  const [chosen, setChosen] = useState(currentTheme);
  return (
    <div className="segments" role="group" aria-label="Theme">
      {(Object.keys(themes) as Theme[]).map((theme) => (
        <Button
          key={theme}
          variant="quiet"
          icon={icons[theme]}
          aria-label={`${themes[theme]} theme`}
          title={`${themes[theme]} theme`}
          aria-pressed={theme === chosen}
          onClick={() => {
            chooseTheme(theme);
            setChosen(theme);
          }}
        />
      ))}
    </div>
  );
}
