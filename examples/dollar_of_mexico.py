"""What is the dollar of Mexico? Two records, and three questions put to their vectors."""

from hyperbit.symbolic import Record, Vocabulary

words = Vocabulary()
australia = Record.encode(words, {"country": "Australia", "currency": "Dollar"}).vector
mexico = Record.encode(words, {"country": "Mexico", "currency": "Peso"}).vector
dollar = words.value("Dollar")

questions = {
    "What is the name of the first country?": words.role("country") ^ australia,
    "What is Mexico's Dollar, literally?": dollar ^ mexico,
    "What is to Mexico as Dollar is to Australia?": dollar ^ australia ^ mexico,
}
for question, vector in questions.items():
    match = words.values.clean_up(vector)
    print(question, f"{match.name}, {match.sigmas:.0f} sigmas above chance" if match else "nothing")
