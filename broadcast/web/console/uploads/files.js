// Sorts the files that were dropped or chosen into uploads. The server decides what it can read.

const PHOTO = /\.(jpe?g|png|hei[cf]|avif|webp|bmp|tiff?)$/i;
const PGN = /\.pgn$/i;
/** What cameras and systems leave beside recordings: hidden files, previews and edit lists. */
const CLUTTER = /^\.|^thumbs\.db$|^desktop\.ini$|\.(lrv|lrf|thm|aae|srt|xmp)$/i;
const GOPRO_CHAPTER = /^(?:GOPR|G[PHX]\d\d)(\d{4})\.mp4$/i;
/** Fewer photos than this beside videos are covers or thumbnails. */
const MIN_PHOTOS_BESIDE_VIDEOS = 3;

const stemOf = ({ name }) => name.replace(/\.[^.]*$/, "").toLowerCase();

/** Each of `ready` and `recordings` is a list of files that belong together. `recordings` may all be one. */
export function sortFiles(chosen) {
  const files = chosen.filter(({ name }) => !CLUTTER.test(name));
  const pgns = files.filter(({ name }) => PGN.test(name));
  let photos = files.filter(({ name }) => PHOTO.test(name));
  let videos = files.filter((file) => !pgns.includes(file) && !photos.includes(file));

  if (videos.length && photos.length < Math.max(videos.length, MIN_PHOTOS_BESIDE_VIDEOS)) photos = [];
  // A Live Photo comes with a short video of the same name.
  const photoStems = new Set(photos.map(stemOf));
  videos = videos.filter((video) => !photoStems.has(stemOf(video)));

  const recordings = new Map();
  for (const video of videos) {
    const key = GOPRO_CHAPTER.exec(video.name)?.[1] ?? video;
    recordings.set(key, [...(recordings.get(key) ?? []), video]);
  }
  const ready = [...pgns.map((pgn) => [pgn]), ...(photos.length ? [photos] : [])];
  return { ready, recordings: [...recordings.values()] };
}

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];

  const reader = entry.createReader();
  const files = [];
  while (true) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inside of batch) if (inside.isFile) files.push(...(await filesIn(inside)));
  }
}

/** The files of a drop: one list for the loose files, and one for each folder. Call it in the event's handler. */
export async function droppedFiles({ items }) {
  const dropped = [...items].filter(({ kind }) => kind === "file");
  const folders = dropped.map((item) => item.webkitGetAsEntry()).filter((entry) => entry?.isDirectory);
  const loose = dropped.filter((item) => !item.webkitGetAsEntry()?.isDirectory).map((item) => item.getAsFile());
  return [loose, ...(await Promise.all(folders.map(filesIn)))].filter((files) => files.length);
}
