import random

import gradio


def answer(question, _history):
    """Keeps the question, and streams other words each time, as a model would."""
    with open("questions.txt", "a") as questions:
        print(question, file=questions)
    words = random.choices(["pack", "light", "boots", "rain", "likely"], k=random.randint(4, 12)) + ["Anything else?"]
    for count in range(len(words)):
        yield " ".join(words[: count + 1])


chat = gradio.Chatbot(**({"type": "messages"} if gradio.__version__ < "6" else {}))
gradio.ChatInterface(answer, chatbot=chat, title="Trip helper").launch(server_name="127.0.0.1")
