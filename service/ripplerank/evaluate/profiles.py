"""Users as vectors, for the tasks that compare models with known labels (thesis, 6.4 and 7.5)."""

from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.evaluate.profile_options import ProfileOptions
from ripplerank.evaluate.task import Trial
from ripplerank.models.activity import Activity, Posts, activity_of
from ripplerank.models.communities.learning import learn_communities
from ripplerank.models.communities.sentiment import sentiments_of
from ripplerank.models.realms.learning import learn_realms
from ripplerank.models.realms.qblda import learn_qblda
from ripplerank.models.side_files import read_labels
from ripplerank.models.text import Bags
from ripplerank.models.text_filters import Corpus, word_counts
from ripplerank.models.topics.learning import learn_topics
from ripplerank.models.topics.options import TopicOptions


class Profiles:
    """The labelled users who post enough to be judged, and the ways to describe them.
    Every model learns from all the users; each vector has a row for each of `judged`."""

    def __init__(self, trial: Trial, options: ProfileOptions) -> None:
        if not options.labels:
            raise InputError("this task needs --labels, a CSV file with the columns user and label")
        self.trial, self.options, stream = trial, options, trial.stream
        known = read_labels(options.labels, stream.users).of_user
        posts = np.bincount(stream.user[~stream.is_repost], minlength=len(known))
        self.judged = np.flatnonzero((known >= 0) & (posts >= options.min_judged_posts))
        classes, self.truth = np.unique(known[self.judged], return_inverse=True)
        self.classes = len(classes)
        if self.classes < 2:
            raise InputError(
                f"the {len(self.judged):,} labelled users with {options.min_judged_posts} or more "
                "posts do not have two labels between them; lower --min-judged-posts"
            )
        self.activity = activity_of(stream, options)

    @classmethod
    def of(cls, trial: Trial, options: ProfileOptions) -> Profiles:
        """Kept on the trial, so that its tasks fit each model once."""
        shared = {name: getattr(options, name) for name in ProfileOptions.__struct_fields__}
        key = ProfileOptions(**shared)
        held: dict[ProfileOptions, Profiles] = vars(trial).setdefault("profiles", {})
        if key not in held:
            held[key] = cls(trial, key)
        return held[key]

    def communities(self, shown: Array) -> Array:
        """CBS's community for each judged user, or -1, given the labels at the places `shown`."""
        labels = np.full(len(self.trial.stream.users), -1)
        labels[self.judged[shown]] = self.truth[shown]
        belief = learn_communities(
            *(self.activity, self._sentiment, labels, self.classes, self.options),
            *(self.trial.seed, self.trial.progress),
        )["belief"][self.judged]
        return np.where(belief.any(axis=1), belief.argmax(axis=1), -1)

    @cached_property
    def counted(self) -> dict[str, sparse.csr_array]:
        """What the baselines see: behaviours, alone or beside text. Each part has length 1."""
        posts, behaviours = self.activity
        owners = posts.author[posts.bags.owners]
        habits = self._weighted(behaviours.user, behaviours.adopted, len(behaviours.kind))
        texts = {"TF-IDF": self._weighted(owners, posts.bags.words, len(posts.vocabulary))}
        if posts.bags.size:
            texts["TwitterLDA"] = sparse.csr_array(normalize(self._twitter_lda))
        joined = {
            f"{name} + behaviours": sparse.hstack([text, habits], "csr")
            for name, text in texts.items()
        }
        joined |= {"behaviours": habits} if len(behaviours.user) else {}
        return {name: _narrow(matrix) for name, matrix in joined.items()}

    @cached_property
    def interests(self) -> dict[str, Array]:
        """Each user's mix of topics, by the models of 7.5.2 that the data allows."""
        (posts, behaviours), realms = self.activity, self.options.realms
        found = {}
        if posts.bags.size:
            kind = behaviours.kind[behaviours.adopted]
            apart = [
                self._gbt(Activity(Posts.none(), behaviours.keeping(kind == one)), 0, 0)
                for one in np.unique(kind)
            ]
            trial = self.trial
            qblda = learn_qblda(trial.stream, self.options, trial.seed, trial.progress)
            silent = Activity(posts, behaviours.keeping(kind < 0))
            found = {
                "TwitterLDA": self._twitter_lda,
                "QBLDA": self._rows(qblda["writers"], qblda["interests"]),
                "TwitterLDA + behaviour LDA": np.hstack([self._twitter_lda, *apart]),
                "GBT, no behaviours": self._gbt(silent, realms, None),
            }
        return found | {
            "GBT, no regulariser": self._gbt(self.activity, realms, 0),
            "GBT": self._gbt(self.activity, realms, None),
        }

    @cached_property
    def _sentiment(self) -> Array:
        rows, trial = self.activity.posts.rows, self.trial
        return sentiments_of(trial.stream, rows, self.options.sentiments, trial.progress)

    @cached_property
    def _twitter_lda(self) -> Array:
        posts, trial = self.activity.posts, self.trial
        corpus = Corpus(posts.vocabulary, posts.bags, np.arange(posts.bags.size))
        options = TopicOptions(topics=self.options.topics, sweeps=self.options.sweeps)
        topics = learn_topics(corpus, posts.author, options, trial.seed, trial.progress)
        return self._rows(topics.writers, topics.writer_topics)

    def _gbt(self, activity: Activity, realms: int, sparsity: float | None) -> Array:
        seed, progress = self.trial.seed, self.trial.progress
        learnt = learn_realms(activity, realms, sparsity, self.options, seed, progress)
        return self._rows(learnt["writers"], learnt["interests"])

    def _rows(self, writers: Array, mixes: Array) -> Array:
        """Zeros for a user of whom the model learnt nothing."""
        rows = np.zeros((len(self.judged), mixes.shape[1]))
        rows[np.isin(self.judged, writers)] = mixes[np.isin(writers, self.judged)]
        return rows

    def _weighted(self, user: Array, word: Array, words: int) -> sparse.csr_array:
        counts = word_counts(Bags.of(user, word, len(self.trial.stream.users)), max(words, 1))
        return TfidfTransformer(sublinear_tf=True).fit_transform(_narrow(counts[self.judged]))


def _narrow(matrix: sparse.csr_array) -> sparse.csr_array:
    """With the 32-bit indices that scikit-learn's k-means and SVM need."""
    indices, starts = sparse.safely_cast_index_arrays(matrix)
    return sparse.csr_array((matrix.data, indices, starts), matrix.shape)
