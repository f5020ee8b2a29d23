import { sentence } from '../text/words';
import { Notice } from './Notice';

/** The server's texts use no Markdown but `code`. */
export function Marked({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export const Sentence = ({ text }: { text: string }) => <Marked text={sentence(text)} />;

export function Sentences({ texts }: { texts: string[] }) {
  return (
    <ul className="sentences">
      {texts.map((text, index) => (
        <li key={index}>
          <Sentence text={text} />
        </li>
      ))}
    </ul>
  );
}

export const Warnings = ({ warnings }: { warnings?: string[] }) =>
  warnings?.map((warning) => (
    <Notice key={warning} tone="warn">
      <Sentence text={warning} />
    </Notice>
  ));
