"""Invented notes and conversations, and model-labelled questions, each with words that only its answer holds.

As in real notes, an answer seldom repeats its subject. That is named by the folder's README, by a heading, or by an
earlier turn, and the same kind of answer stands elsewhere for another subject.
"""

# For each folder: its README, then the numbers in its three notes.
_CLIENTS = {
    "k17": ("A bakery with a sourdough oven and a small cafe.", 5821, 14, 35),
    "m04": ("A dental surgery with two dentists and a waiting room.", 9306, 60, 50),
    "r22": ("A veterinary clinic for cats, dogs and rabbits.", 7154, 21, 80),
    "t09": ("A public library with a reading room and an archive.", 2698, 45, 95),
}
_CLIENT_NOTES = {
    "README": "{}",
    "access": "The alarm code is {}.",
    "billing": "Invoices are paid within {} days.",
    "visits": "Cleaning takes {} minutes.",
}
# For each heading: a paragraph on tyres, one on servicing and one on insurance.
_VEHICLES = {
    "White van": ("Tyre pressure is 3.4 bar.", "Servicing is due in March.", "Insurance is with Halden Mutual."),
    "Cargo bike": ("Tyre pressure is 4.1 bar.", "Servicing is due in July.", "Insurance is with Spoke Cover."),
    "Trailer": ("Tyre pressure is 2.6 bar.", "Servicing is due in November.", "Insurance is with Northway."),
}

NOTES = {
    f"clients/{code}/{name}.md": f"{text.format(value)}\n"
    for code, values in _CLIENTS.items()
    for (name, text), value in zip(_CLIENT_NOTES.items(), values, strict=True)
} | {
    "office/fleet.md": "\n".join(f"## {name}\n\n" + "\n\n".join(texts) + "\n" for name, texts in _VEHICLES.items()),
    "office/leave.md": "# Leave\n\nEveryone has 27 days of holiday.\n\nAsk a fortnight ahead for more than two days.\n",
    "office/wifi.md": "# Network\n\nThe router sits on the filing cabinet.\n\nError E4471 means that the line is down.\n",
    "methods/limescale.md": "# Limescale\n\nSoak taps in citric acid for twenty minutes.\n",
    "methods/parquet.md": "# Parquet\n\nWooden floors get a barely damp cloth, and wax twice a year.\n",
    "methods/windows.md": "# Windows\n\nGlass streaks in direct sun, so wash it in the shade.\n",
    "methods/stains.md": "# Stains\n\nBlot red wine with soda water.\n\nLift candle wax with an iron and brown paper.\n",
}

# For each session: its day, and its turns.
TALKS = {
    "monday": (
        "2026-04-06",
        """Oda: Morning! How was the weekend, Piet?
        Piet: Quiet, mostly. I slept a great deal.
        Oda: What did you end up calling the new puppy?
        Piet: Biscuit, after a long family argument.
        Oda: Sweet. And where did your daughter decide to study?
        Piet: Groningen in the end, starting this autumn.
        Oda: Good for her. Which instrument is your son learning?
        Piet: The oboe, heaven help the neighbours.
        Oda: I can imagine. My favourite lunch is pea soup, and they have it today.
        Piet: My favourite lunch is a herring roll, so I will pass.""",
    ),
    "stocktake": (
        "2026-05-12",
        """Piet: Who is going to repair the floor polisher?
        Suvi: A man named Aldous, from the industrial estate.
        Piet: How much will the repair cost?
        Suvi: About ninety, if nothing else turns up.
        Piet: Why did we stop ordering the green detergent?
        Suvi: It gave two of the crew a rash.
        Piet: Fair enough. What colour are the new uniforms?
        Suvi: Navy, with a thin orange stripe.
        Piet: I commute by ferry, so mine will be soaked by Friday.
        Suvi: I commute by tram, and stay perfectly dry.""",
    ),
    "summer": (
        "2026-06-23",
        """Suvi: Where are you going for your summer holiday, Oda?
        Oda: The Faroes, with a tent and far too many socks.
        Suvi: Brave. Who will water your tomatoes?
        Oda: My brother Anselm has promised, for what that is worth.
        Suvi: Which book are you taking along?
        Oda: Something fat about polar explorers.
        Suvi: And where shall we hold the staff party?
        Oda: The old boathouse is free, I checked.
        Suvi: Lovely. My favourite lunch is mushroom pie, so put that on the menu.
        Oda: Will do. I commute by skateboard now, by the way.""",
    ),
}

# Only the folder tells each of these answers from its three twins.
BY_FOLDER = {
    "what is the alarm code for the bakery": "5821",
    "alarm code of the dental surgery": "9306",
    "which code turns off the veterinary clinic's alarm": "7154",
    "the library's alarm code": "2698",
    "when does the bakery pay invoices": "14 days",
    "when do the dentists pay their invoices": "60 days",
    "how soon are invoices paid by the veterinary clinic": "21 days",
    "when are the library's invoices paid": "45 days",
    "how long does cleaning take at the bakery": "35 minutes",
    "how many minutes to clean the dental surgery": "50 minutes",
    "cleaning time for the veterinary clinic": "80 minutes",
    "how long does it take to clean the library": "95 minutes",
}
QUESTIONS = BY_FOLDER | {
    # The heading tells it.
    "tyre pressure of the cargo bike": "4.1 bar",
    "what tyre pressure does the trailer need": "2.6 bar",
    "when is the van due for servicing": "due in March",
    "when is the trailer serviced": "due in November",
    "who insures the cargo bike": "Spoke Cover",
    # The turn before does.
    "what is Piet's puppy called": "Biscuit",
    "where will Piet's daughter study": "Groningen",
    "which instrument does Piet's son play": "oboe",
    "who repairs the floor polisher": "Aldous",
    "how much does the repair cost": "ninety",
    "why did we stop ordering green detergent": "a rash",
    "what colour are the uniforms": "Navy",
    "where is Oda going on holiday": "Faroes",
    "who waters Oda's tomatoes": "Anselm",
    "which book is Oda taking": "polar explorers",
    "where is the staff party": "boathouse",
    # The speaker does.
    "what is Oda's favourite lunch": "pea soup",
    "what is Piet's favourite lunch": "herring roll",
    "what does Suvi like for lunch": "mushroom pie",
    "how does Piet commute": "by ferry",
    "how does Suvi commute": "by tram",
    # The passage stands by itself, and context must not drown it.
    "how many vacation days do we get": "27 days",
    "E4471": "line is down",
    "how to descale a faucet": "citric acid",
    "caring for wooden floors": "barely damp",
    "how to avoid streaks on glass": "in the shade",
    "getting out a wine stain": "soda water",
    "where is the router": "filing cabinet",
}
