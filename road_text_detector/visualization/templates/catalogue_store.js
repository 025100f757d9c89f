// The reviews. Each is one item of `localStorage`, so that two tabs do not overwrite each other's.
// A review has a `decision`, a `correction` that outlasts a change of decision, and its `time`.

const STORAGE_PREFIX = "road-text-review:", REVIEW_FILE_FORMAT = "road-text-review-1";
const UNREVIEWED = {decision: "unreviewed", correction: null, time: 0};
const reviews = new Map(), unstoredKeys = new Set();

const getReview = entry => reviews.get(entry.key) ?? UNREVIEWED;
const getReading = entry => getReview(entry).correction ?? entry.reading;

function getStatus(entry) {
  const {decision, correction} = getReview(entry);
  return decision === "accepted" && correction ? "corrected" : decision;
}

function isValidReview(review) {
  return ["unreviewed", "accepted", "rejected"].includes(review?.decision) && Number.isFinite(review.time)
    && (review.correction === null || isValidReading({...review.correction}));
}

function storeReview(key, review) {
  reviews.set(key, review);
  try {
    localStorage.setItem(STORAGE_PREFIX + key, JSON.stringify(review));
    unstoredKeys.delete(key);
  } catch {
    unstoredKeys.add(key);
  }
}

function readStoredReviews() {
  for (const {key} of entries) {
    try {
      const review = JSON.parse(localStorage.getItem(STORAGE_PREFIX + key));
      if (isValidReview(review) && !unstoredKeys.has(key)) reviews.set(key, review);
    } catch {
      // The item is damaged, or storage is disabled. `storeReview` detects the latter.
    }
  }
}

const formatReviewFile = () => JSON.stringify({format: REVIEW_FILE_FORMAT, reviews: Object.fromEntries(reviews)});

/** Of two reviews of one sign, the later one is kept. Returns a message, or throws an Error. */
function mergeReviewFile(text) {
  const file = JSON.parse(text), items = Object.entries(file?.reviews ?? {});
  if (file?.format !== REVIEW_FILE_FORMAT || !items.every(([, review]) => isValidReview(review))) {
    throw new Error(`expected a review file of the format ${REVIEW_FILE_FORMAT}`);
  }
  const keys = new Set(entries.map(entry => entry.key)), known = items.filter(([key]) => keys.has(key));
  const newer = known.filter(([key, review]) => review.time > getReview({key}).time);
  for (const [key, review] of newer) storeReview(key, review);
  return `Reviews loaded: ${newer.length}. Not newer than this page's: ${known.length - newer.length}. `
    + `Of signs that are not in this catalogue: ${items.length - known.length}.`;
}
