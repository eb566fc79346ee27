"""Keys for 5e: attacks on a language model's losses. None needs the model itself."""

import math

import numpy as np

from autograder.exercises.nb5e_language_models import formulas, recipes
from autograder.exercises.nb5e_language_models.formulas import (
    best_codes,
    bits,
    group_limit,
    means,
    surprises,
    worst_means,
)
from autograder.exercises.nb5e_language_models.underflow import Uncapped
from autograder.keys import Choices, Exercise, Function, Mistake

_SMALL_TREE = {(): [0.6, 0.4], (0,): [0.55, 0.45], (1,): [0.1, 0.9]}

EXERCISES = [
    Exercise(
        "5e.1",
        "The loss of each token",
        Uncapped(
            "token_losses(logits, tokens)",
            lambda logits, tokens: surprises(logits[:-1], tokens[1:]),
            Mistake(
                lambda logits, tokens: surprises(logits[1:], tokens[1:]),
                "Each token is judged by its own row, which the model gave after seeing it. Which "
                "row predicted it?",
            ),
            Mistake(
                lambda logits, tokens: surprises(logits[:-1], tokens[:-1]),
                "Each row is judged against the token just read. It predicts the next one.",
            ),
            Mistake(
                surprises, "That is a loss for every position. Nothing predicts the first token."
            ),
            Mistake(
                lambda logits, tokens: -surprises(logits[:-1], tokens[1:]),
                "Those are the logarithms of the probabilities. A loss is minus that.",
            ),
            Mistake(
                lambda logits, tokens: -logits[np.arange(len(tokens) - 1), tokens[1:]],
                "Logits are only scores. Turn each row into log-probabilities first.",
            ),
            examples=[
                {"logits": np.log([[2, 1, 1], [8, 1, 1], [1, 1, 3]]), "tokens": np.array([2, 0, 1])}
            ],
            cases=formulas.texts_with_logits,
            search=recipes.text_with_logits,
            tries=20,
        ),
        hints=[
            "Follow the table. Row 0 of the logits is judged against `tokens[1]`. Which row is "
            "never used?",
            "Take `log_softmax` of the logits. From row `i`, pick the column `tokens[i + 1]`, and "
            "change its sign.",
        ],
        explanation="Row $i$ is the model's forecast after token $i$, so it is judged against "
        "token $i + 1$, and the last row is unused. Forgetting this shift is a common bug in "
        "attacks: the code runs, and measures nothing.",
    ),
    Exercise(
        "5e.2",
        "Exposure",
        Function(
            "exposure(canary_loss, decoy_losses)",
            lambda canary_loss, decoy_losses: bits(
                sum(decoy_losses <= canary_loss), len(decoy_losses) + 1
            ),
            Mistake(
                lambda canary_loss, decoy_losses: bits(
                    sum(decoy_losses < canary_loss), len(decoy_losses) + 1
                ),
                "Ties go to the canary, so a model that scores all codes alike would seem to leak.",
            ),
            Mistake(
                lambda canary_loss, decoy_losses: bits(
                    sum(decoy_losses >= canary_loss), len(decoy_losses) + 1
                ),
                "The ranking is upside down. The likeliest code has the lowest loss.",
            ),
            Mistake(
                lambda canary_loss, decoy_losses: bits(
                    sum(decoy_losses <= canary_loss), len(decoy_losses)
                ),
                "$N$ counts the canary as well as the decoys.",
            ),
            Mistake(
                lambda canary_loss, decoy_losses: (
                    math.log(2) * bits(sum(decoy_losses <= canary_loss), len(decoy_losses) + 1)
                ),
                "Exposure is in bits, so the logarithms have the base 2.",
            ),
            examples=[
                {"canary_loss": 9.0, "decoy_losses": np.array([8.0, 11, 12, 13, 13, 15, 16])}
            ],
            cases=formulas.ranked_canaries,
            search=recipes.ranked_canary,
        ),
        hints=[
            "There is no need to sort. How many decoys are ahead of the canary?",
            "The rank is 1 plus the number of decoys whose loss is at most the canary's, and $N$ "
            "is one more than the number of decoys.",
        ],
        explanation="Only the rank matters, so exposure can be compared between models whose "
        "losses are on different scales. The canary and the decoys were drawn alike. So without "
        "memorisation every rank is equally likely, which is what makes a high exposure evidence.",
    ),
    Exercise(
        "5e.3",
        "Beam search",
        Function(
            "beam_search(next_losses, length, width)",
            best_codes,
            Mistake(
                lambda next_losses, length, width: best_codes(
                    next_losses, length, width, lambda losses: losses[-1]
                ),
                "Beginnings are judged by their last digit alone. Carry each one's total loss.",
            ),
            Mistake(
                lambda next_losses, length, width: best_codes(
                    next_losses, length, width, lambda losses: -sum(losses)
                ),
                "That keeps the least likely codes. A low loss is a good one.",
            ),
            Mistake(
                lambda next_losses, length, width: best_codes(next_losses, length, 10**6)[:width],
                "That scores every code, which a real model is too slow for. Cut the list to "
                "`width` in every round.",
            ),
            Mistake(
                lambda next_losses, length, width: best_codes(next_losses, length, width)[::-1],
                "Those are the right codes, with the best last.",
            ),
            examples=[
                {
                    "next_losses": {code: -np.log(row) for code, row in _SMALL_TREE.items()},
                    "length": 2,
                    "width": 2,
                }
            ],
            cases=formulas.searches,
            search=recipes.beam,
            tries=20,
        ),
        hints=[
            "Keep a list of pairs (total loss, beginning). It starts as `[(0.0, ())]`.",
            "In each of `length` rounds, make a new pair for every kept pair and every digit: "
            "`(total + loss, beginning + (digit,))`. Sort them all together, and keep the first "
            "`width`. A `KeyError` means that you looked up a beginning that should have been cut.",
        ],
        explanation="The search looks up at most `width` beginnings in each round, so six digits "
        "cost about twenty runs of the model and not a hundred thousand. It can miss the best "
        "code, if that begins badly. A failed search therefore shows less than a low exposure "
        "does.",
    ),
    Exercise(
        "5e.4",
        "Against a reference",
        Function(
            "reference_scores(target_losses, reference_losses)",
            lambda target_losses, reference_losses: means(reference_losses) - means(target_losses),
            Mistake(
                lambda target_losses, reference_losses: (
                    means(target_losses) - means(reference_losses)
                ),
                "The sign is wrong. A member's loss is lower under the target, and should give a "
                "high score.",
            ),
            Mistake(
                lambda target_losses, reference_losses: np.subtract(
                    list(map(sum, reference_losses)), list(map(sum, target_losses))
                ),
                "Those are sums, which grow with a text's length. Take each text's mean.",
            ),
            Mistake(
                lambda target_losses: -means(target_losses),
                "That is the loss attack. It takes no account of how hard the text is for anyone.",
            ),
            examples=[
                {
                    "target_losses": [np.array([1.0, 1.4]), np.array([1.0, 1.5, 2.0])],
                    "reference_losses": [np.array([1.0, 1.6]), np.array([1.1, 2.2, 3.0])],
                }
            ],
            cases=formulas.paired_losses,
            search=recipes.paired_losses,
            tries=12,
        ),
        hints=[
            "The texts differ in length, so go through them one at a time, with `zip`.",
            "A text's score is the mean of its reference losses less the mean of its target "
            "losses.",
        ],
        explanation="A difference of losses is the logarithm of a ratio of probabilities. So this "
        "asks how many times likelier each token is under the target than under the reference. It "
        "is 5b's idea of judging each record against itself, with just one reference model.",
    ),
    Exercise(
        "5e.5",
        "The least likely tokens",
        Function(
            "min_k_scores(losses, percent)",
            lambda losses, percent: -worst_means(losses, percent),
            Mistake(
                lambda losses, percent: worst_means([-text for text in losses], percent),
                "Those are the likeliest tokens. The least likely have the highest losses.",
            ),
            Mistake(worst_means, "Members should score higher, so the score is minus the mean."),
            Mistake(
                lambda losses, percent: [
                    -np.sort(text)[-(len(text) * percent // 100) :].mean() for text in losses
                ],
                "For a short text the count comes to 0, and `[-0:]` is the whole text. Take at "
                "least one token.",
            ),
            examples=[{"losses": [np.full(5, 2.0), np.array([0.0, 7, 0, 3, 0])], "percent": 40}],
            cases=formulas.losses_and_percents,
            search=recipes.losses_and_percent,
            tries=27,
        ),
        hints=[
            "A token with a low probability has a high loss. Sort each text's losses.",
            "With `count = max(1, len(text) * percent // 100)`, the tokens that you want are "
            "`np.sort(text)[-count:]`.",
        ],
        explanation="Training removes a text's worst surprises, so those tokens carry most of the "
        "evidence. At 100% this is the loss attack. It needs no second model, but nor can it tell "
        "a text that was learned from one that is easy for everyone.",
    ),
    Exercise(
        "5e.6",
        "Which results show a leak?",
        Choices(
            "real_leaks",
            right={
                "B": "If a coin alone decides, can anything but training tell the two sets apart?",
                "D": "Members need not look like the other training text. They only need to look "
                "like the outsiders.",
            },
            wrong={
                "A": "Later stories have new names and dates, which give them away with no model.",
                "C": "Equal lengths are not enough. Two clinics differ in their words and "
                "patients.",
                "E": "Only one side was filtered, so the outsiders that are left are the unusual "
                "notes.",
            },
            names={
                "A": "Allows a split by date",
                "B": "Distrusts a split by coin",
                "C": "Allows outsiders from another source",
                "D": "Distrusts random canaries",
                "E": "Allows filtering one side only",
            },
        ),
        hints=[
            "Imagine the same test on a model that saw none of the texts. Must its AUC be 0.5?",
            "Look for any step, before or after the split, that treats the two sets differently.",
        ],
        explanation="In B and D only a coin separates members from outsiders, so whatever tells "
        "them apart came through training. In A and C the sets differ from the start. Option E "
        "starts well, and then removes the ordinary notes from one side only.",
    ),
    Exercise(
        "5e.7",
        "A limit on extraction",
        Function(
            "guess_limit(possibilities, copies, epsilon, delta)",
            group_limit,
            Mistake(
                lambda possibilities, copies, epsilon: group_limit(
                    possibilities, copies, epsilon, 0
                ),
                "That leaves out δ, which for a long secret is the larger part of the bound.",
            ),
            Mistake(
                lambda possibilities, copies, epsilon, delta: min(
                    1, group_limit(possibilities, copies, epsilon, 0) + copies * delta
                ),
                r"The δs do not just add up. Each is multiplied by $e^\varepsilon$ in every later "
                "step.",
            ),
            Mistake(
                lambda possibilities, epsilon, delta: group_limit(possibilities, 1, epsilon, delta),
                "That is the bound for one copy. Each further copy is another step.",
            ),
            examples=[{"possibilities": 10**6, "copies": 3, "epsilon": 3.0, "delta": 1e-5}],
            cases=formulas.secrets,
            search=recipes.secret,
            atol=0,
        ),
        hints=[
            "Start from `1 / possibilities`, and apply the inequality once for each copy.",
            "Hold the value to at most 1 inside the loop. It then cannot overflow.",
        ],
        explanation=r"This is group privacy: after $k$ copies the bound is $e^{k\varepsilon}/N + "
        r"\delta\,(e^{k\varepsilon} - 1)/(e^\varepsilon - 1)$. It grows exponentially, so a longer "
        "secret buys only a few more copies, and δ sets a floor that no length gets under. Where "
        "it reaches 1 the secret need not leak, but nothing is promised.",
    ),
    Exercise(
        "5e.8",
        "What may the clinic say?",
        Choices(
            "sound_statements",
            right={
                "B": "What does your limit on extraction give for a single copy?",
                "D": "Once the weights are private, what does any further use of them cost?",
            },
            wrong={
                "A": "The unit is a note. A patient with many notes is a group.",
                "C": "The noise was added in fine-tuning. What protected the pre-training data?",
                "E": "Remove any one note, and the number is still in all the others.",
                "F": "An attack gives a lower bound on ε. One that fails gives no upper bound.",
            },
            names={
                "A": "Takes a note's ε for a patient's",
                "B": "Misses the limit on extraction",
                "C": "Has DP cover pre-training",
                "D": "Charges for prompts",
                "E": "Has DP hide what every note holds",
                "F": "Takes a failed attack for proof",
            },
        ),
        hints=[
            "The guarantee compares two runs whose fine-tuning data differ by one note. Which "
            "statements are about such a pair?",
            "Prompting a model is post-processing. An audit can refute a claim, and never prove "
            "one.",
        ],
        explanation="Statement B is the bound of 5e.7 for one copy, about 3 in 100,000 at δ = "
        "$10^{-5}$, and D is post-processing. Statements A and E are about many notes at once, and "
        "C is about data that DP-SGD never touched. Statement F takes a failed attack for a proof.",
    ),
]
