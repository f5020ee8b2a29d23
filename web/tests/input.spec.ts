import { repeatedKey, roundedNumber } from '../src/text/json';
import { parsePorts, parseServicePorts } from '../src/text/ports';
import { parseLabelSelector } from '../src/text/selector';
import { admin, expect, test } from './harness';

test('the parsers drop nothing and widen nothing', () => {
  for (const text of [',', ' , ,', '80, *', '80-', '80-90-100', '80/tcp/udp', '80:8080']) {
    expect(() => parsePorts(text), text).toThrow();
  }
  for (const text of [',', '80, x', '80-90']) expect(() => parseServicePorts(text), text).toThrow();
  expect(parsePorts('80-90, DNS/udp')).toEqual([
    { port: 80, end_port: 90 },
    { name: 'dns', protocol: 'UDP' },
  ]);
  expect(parsePorts(' ')).toEqual([]);
  expect(parsePorts('80, 53/udp,')).toMatchObject([{ port: 80 }, { port: 53, protocol: 'UDP' }]);
  for (const text of ['', ',', 'env=prod,', 'env=prod, env=test']) {
    expect(() => parseLabelSelector('selector', text), text).toThrow();
  }
  expect(repeatedKey('{"a": {"b": 1, "c": [{"b": 2}]}, "b": "{\\"a\\": 1}"}')).toBeUndefined();
  expect(repeatedKey('{"a": {"b": 1}, "\\u0061" : 2}')).toBe('a');
  expect(roundedNumber('{"a": "9007199254740993", "b": 1e30, "c": true}')).toBeUndefined();
  expect(roundedNumber('{"a": 9007199254740993}')).toBe('9007199254740993');
});

test('input that would be widened or dropped is an error beside its field', async ({ open, records }) => {
  await records.team('commas');
  await records.service('commas', 'api');
  const tab = await open('/settings/network?exception=new', admin);
  await tab.field('Kind').first().selectOption('Anyone');
  await tab.pickEnd('To', 'commas', 'api');
  await tab.field('Ports').fill(',');
  await tab.button('Review').click();
  await expect(tab.field('Ports')).toHaveAccessibleDescription(/names no port/);

  await tab.page.goto('/settings/guardrails');
  await tab.button('Edit service addresses').click();
  await tab.dialog.getByRole('radio', { name: /^Deny/ }).check();
  await tab.field('Namespaces').selectOption('Those with some labels');
  await tab.field('Namespace labels').fill('env=prod, env=test');
  await tab.button('Review').click();
  await expect(tab.field('Namespace labels')).toHaveAccessibleDescription(/given twice/);

  await tab.page.goto('/check?source=203.0.113.9&target=commas/api');
  const port = tab.page.getByRole('combobox', { name: 'Port', exact: true });
  await port.fill('80/tcp/443');
  await port.press('Enter');
  await expect(port).toHaveAccessibleDescription(/Write a number/);
});

test('an example rule leaves a typed name alone', async ({ open }) => {
  const tab = await open('/settings/guardrails?new=rule', admin);
  await tab.button('owner-label').click();
  await tab.button('memory-limit').click();
  await expect(tab.field('Name')).toHaveValue('memory-limit');
  await tab.field('Name').fill('mine');
  await tab.button('owner-label').click();
  await expect(tab.field('Expression')).toHaveValue(/owner/);
  await expect(tab.field('Name')).toHaveValue('mine');
});
