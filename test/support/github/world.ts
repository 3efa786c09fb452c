import { World } from '../world.js';
import { newFolder, openHub, startHub } from './open.js';

/** Git in memory, with the stand-in for its PKB. */
export async function worldOnHub() {
  const [hub, box, stateFolder] = [await startHub(), new World(), newFolder()];
  box.open = (_, ms) => openHub(hub.env(), { ms, stateFolder });
  /** How many requests `work` makes. */
  const cost = async (work) => {
    hub.requests = [];
    await work();
    return hub.requests.length;
  };
  return { hub, box, cost };
}
