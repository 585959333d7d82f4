"""Tune the selector and the judge on a CPU, and write their adapters into the package.

    pip install torch
    python -m scripts.selector.train TRAINING [--only selector|intent|judge]

TRAINING holds a folder for each library, with corpus/ and questions.jsonl. docs/selector.md names them.
Afterwards, run `python -m scripts.selector.fit`.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from knowledge_navigator.models.encoders import selector
from knowledge_navigator.models.encoders.runtime import CORES
from knowledge_navigator.settings.answering import JUDGE_BASE, SELECTOR_BASE
from scripts.selector import lessons
from scripts.selector.network import Network
from scripts.selector.questions import HELD_OUT, libraries

RANK = 16
RATE = 6e-4
PRETRAINED_RATE = 1e-4
"""For the heads that the base models bring."""
WARM_UP = 0.05
SELECTOR_EPOCHS, JUDGE_EPOCHS = 2, 2
INTENT_STEPS, WRITTEN_REPEATS = 2000, 2
LEARNT = 0.03
"""A wrong page that has less chance than this teaches too little to be worth its backward pass."""

Scores = dict[str, float]
Lesson = Callable[[], tuple[Tensor, Scores]]


def head(network: Network, name: str, states: Tensor) -> Tensor:
    return network.dense(functional.gelu(network.dense(states, f"head.{name}.hidden")), f"head.{name}.out")


def choose(network: Network, choice: lessons.Choice) -> tuple[Tensor, Scores]:
    """The right page must beat the wrong one and "no answer", whose logit is 0 and must win without it."""
    loss, scores, logits = torch.zeros(()), {}, []
    for at, page in enumerate(choice.pages):
        encoding, pooling = selector.encode_page(network.encoder, choice.question, page)
        states = network.states(encoding.ids)
        logit = head(network, "passage", states[:1])[0]
        if at == 0 and choice.answering:
            shares = head(network, "unit", torch.from_numpy(pooling) @ states)[:, 0].log_softmax(0)
            loss = loss - shares[choice.answering].logsumexp(0)
            scores |= {"unit": int(shares.argmax()) in choice.answering, "answered": logit.item() > 0}
        else:
            logit = logit if logit.sigmoid() > LEARNT else logit.detach()
            loss = loss + functional.softplus(logit)[0]
            scores["refused" if choice.answering else "near_miss_refused"] = logit.item() < 0
        logits.append(logit)
    if choice.answering:
        loss = loss - torch.cat([*logits, torch.zeros(1)]).log_softmax(0)[0]
        scores["page"] = logits[0].item() > logits[1].item()
    return loss, scores


def understand(network: Network, message: lessons.Message) -> tuple[Tensor, Scores]:
    """This keeps a message's form in the upper layers. `fit_intent` then replaces the head."""
    states = network.states(
        network.encoder.encode(message.text + message.earlier, limit=selector.MESSAGE_TOKENS).ids
    )
    logits = head(network, "intent", states.mean(0, keepdim=True))[0]
    form = selector.FORMS.index(message.form)
    loss, scores = -logits[:-1].log_softmax(0)[form], {"form": int(logits[:-1].argmax()) == form}
    if message.follows is not None:
        loss = loss + functional.binary_cross_entropy_with_logits(
            logits[-1], torch.tensor(1.0 * message.follows)
        )
        scores["follows"] = (logits[-1].item() > 0) == message.follows
    return loss / 2, scores


def decide(network: Network, case: lessons.Case) -> tuple[Tensor, Scores]:
    states = network.states(network.encoder.encode(case.evidence, case.question).ids)
    logits = network.dense(functional.gelu(network.dense(states[:1], "pooler.dense")), "classifier")[0]
    verdict = selector.Verdicts._fields.index(case.verdict)
    return -logits.log_softmax(0)[verdict], {case.verdict: int(logits.argmax()) == verdict}


def tune(network: Network, course: Sequence[Lesson], file: Path, *, batch: int) -> None:
    """A core takes a lesson at a time, which is faster than sharing each product between the cores."""
    weights = list(network.tuned.values())
    groups = [
        {
            "params": [weight],
            "lr": PRETRAINED_RATE if name.startswith(("head.passage", "classifier")) else RATE,
        }
        for name, weight in network.tuned.items()
    ]
    optimiser, steps = torch.optim.AdamW(groups), len(course) // batch
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP))
    )
    seen: dict[str, list[float]] = defaultdict(list)

    def learn(lesson: Lesson) -> tuple[Sequence[Tensor], Scores]:
        loss, scores = lesson()
        if not loss.requires_grad:
            return [], scores
        return torch.autograd.grad(loss, weights, materialize_grads=True), scores

    started = time.monotonic()
    with ThreadPoolExecutor(CORES, initializer=partial(torch.set_num_threads, 1)) as pool:
        for step in range(steps):
            results = list(pool.map(learn, course[step * batch : (step + 1) * batch]))
            for at, weight in enumerate(weights):
                weight.grad = sum(gradients[at] for gradients, _ in results if gradients) / batch
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            for name, value in (score for _, scores in results for score in scores.items()):
                seen[name].append(value)
            if step % 40 == 39 or step == steps - 1:
                figures = " ".join(f"{name} {mean(values):.2f}" for name, values in sorted(seen.items()))
                print(f"{step + 1}/{steps} {time.monotonic() - started:.0f} s: {figures}", flush=True)
                seen.clear()
                network.save(file)


def tune_selector(found: Sequence[Sequence[lessons.Found]], file: Path, dice: random.Random) -> None:
    network = Network(SELECTOR_BASE, rank=RANK, frozen_layers=4)
    for part in ("weight", "bias"):
        network.add(f"head.passage.hidden.{part}", network.base[f"pooler.dense.{part}"])
        network.add(f"head.passage.out.{part}", network.base[f"classifier.{part}"])
    for name, outputs in (("unit", 1), ("intent", len(selector.FORMS) + 1)):
        layers = {
            "hidden": torch.nn.Linear(network.config["hidden_size"], 128),
            "out": torch.nn.Linear(128, outputs),
        }
        for part, start in torch.nn.ModuleDict(layers).state_dict().items():
            network.add(f"head.{name}.{part}", start)
    answered = [[each for each in library if each.right] for library in found]
    course: list[Lesson] = []
    for _ in range(SELECTOR_EPOCHS):
        epoch: list[Lesson] = []
        for library, others in zip(found, answered, strict=True):
            # Unanswerable questions that were written as such can be told by their wording, so few are taken.
            taken = [
                each for each in library if each.right or each.question.near_miss_of or dice.random() < 0.3
            ]
            epoch += [partial(choose, network, lessons.choice_of(each, others, dice)) for each in taken]
            epoch += [
                partial(understand, network, each) for each in lessons.messages_of(others, dice, skipped=0.5)
            ]
        everything = [each for library in answered for each in library]
        epoch += [partial(understand, network, each) for each in lessons.written_messages(everything, dice)]
        course += dice.sample(epoch, len(epoch))
    tune(network, course, file, batch=16)


def fit_intent(found: Sequence[Sequence[lessons.Found]], file: Path, dice: random.Random) -> None:
    """On the states of the product's own graph, which vary so little that they must be standardised."""
    answered = [[each for each in library if each.right] for library in found]
    messages = [each for library in answered for each in lessons.messages_of(library, dice, skipped=0)]
    for _ in range(WRITTEN_REPEATS):
        messages += lessons.written_messages([each for library in answered for each in library], dice)
    messages = list(dict.fromkeys(messages))
    with ThreadPoolExecutor(CORES) as pool:
        gist = selector.Selector(SELECTOR_BASE).gist
        states = torch.from_numpy(
            np.stack(list(pool.map(lambda each: gist(each.text, each.earlier), messages)))
        )
    save_file(load_file(file) | intent_head(states, messages), file)


def intent_head(states: Tensor, messages: Sequence[lessons.Message]) -> dict[str, Tensor]:
    centre, spread = states.mean(0), states.std(0) + 1e-3
    forms = torch.tensor([selector.FORMS.index(each.form) for each in messages])
    follows = torch.tensor([float(bool(each.follows)) for each in messages])
    is_known = torch.tensor([float(each.follows is not None) for each in messages])
    hidden, out = torch.nn.Linear(states.shape[1], 96), torch.nn.Linear(96, len(selector.FORMS) + 1)
    optimiser = torch.optim.AdamW([*hidden.parameters(), *out.parameters()], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, INTENT_STEPS)
    for _ in range(INTENT_STEPS):
        rows = torch.randint(len(messages), (64,))
        logits = out(functional.gelu(hidden(functional.dropout((states[rows] - centre) / spread, 0.3))))
        loss = functional.cross_entropy(logits[:, :-1], forms[rows])
        loss += functional.binary_cross_entropy_with_logits(logits[:, -1], follows[rows], is_known[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    weight = hidden.weight / spread
    parts = {
        "hidden.weight": weight,
        "hidden.bias": hidden.bias - weight @ centre,
        "out.weight": out.weight,
        "out.bias": out.bias,
    }
    return {f"head.intent.{name}": value.detach() for name, value in parts.items()}


def tune_judge(found: Sequence[Sequence[lessons.Found]], file: Path, dice: random.Random) -> None:
    network = Network(JUDGE_BASE, rank=RANK, frozen_layers=1)
    for name in ("classifier.weight", "classifier.bias"):
        network.add(name, network.base[name])
    course: list[Lesson] = []
    for _ in range(JUDGE_EPOCHS):
        cases = [case for library in found for each in library for case in lessons.cases_of(each, dice)]
        cases += lessons.written_cases()
        course += [partial(decide, network, case) for case in dice.sample(cases, len(cases))]
    tune(network, course, file, batch=16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("training", type=Path)
    parser.add_argument("--only", choices=["selector", "intent", "judge"])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as homes:
        found = [
            lessons.search_all(corpus, questions, Path(homes, name))
            for name, corpus, questions in libraries(arguments.training)
            if name not in HELD_OUT
        ]
    jobs = {
        "selector": (tune_selector, selector.SELECTOR_ADAPTER),
        "intent": (fit_intent, selector.SELECTOR_ADAPTER),
        "judge": (tune_judge, selector.JUDGE_ADAPTER),
    }
    for name, (job, file) in jobs.items():
        if arguments.only in (None, name):
            torch.manual_seed(0)
            job(found, file, random.Random(0))


if __name__ == "__main__":
    main()
