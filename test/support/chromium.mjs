import { execSync } from 'node:child_process';

/** The system's own Chromium, which can look up no host. */
export async function launchChromium() {
  const { chromium } = await import('playwright-core');
  const executablePath = execSync('command -v chromium', { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] });
}
