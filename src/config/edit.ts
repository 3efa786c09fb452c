import { isMap, isScalar, isSeq, type Node, parseDocument, stringify } from 'yaml';
import { eolOf, splitBom, withEol } from '../base/text.js';
import { cleanYaml } from './config.js';

/** Sets top-level keys of a valid config. Its comments and layout stay. */
export function withKeys(source: string, keys: [key: string, value: unknown][]): string {
  const [bom, text] = splitBom(source);
  const edited = keys.reduce((old, [key, value]) => withKey(old, key, value), text.replace(/\r\n?/g, '\n'));
  return bom + withEol(edited, eolOf(text));
}

function withKey(text: string, key: string, value: unknown): string {
  const document = parseDocument(cleanYaml(text));
  const top = document.contents;
  const old = document.get(key, true) as Node | undefined;
  const written = stringify(value, { lineWidth: 0, collectionStyle: Array.isArray(value) ? 'flow' : 'any' }).trimEnd();
  if (isMap(top) && !top.flow) {
    if ((isScalar(old) || (isSeq(old) && old.flow)) && old.range)
      return text.slice(0, old.range[0]) + written + text.slice(old.range[1]);
    if (!old && top.range?.[0] === text.lastIndexOf('\n', top.range?.[0]) + 1 && !document.directives?.docEnd)
      return `${text.replace(/(?<=[^\n])$/, '\n')}${key}: ${written}\n`;
  }
  document.set(key, value);
  return document.toString({ lineWidth: 0 });
}
