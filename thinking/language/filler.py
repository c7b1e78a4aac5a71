"""The words around a request that ask for nothing."""

# These change the meaning of no goal.
COURTESIES = (
    *("please", "pls", "plz", "plse", "kindly", "thanks", "thank you", "thx", "many thanks"),
    *("thanks a lot", "thanks so much", "thank you very much", "thanks in advance", "for me"),
    *("can you", "could you", "would you", "will you", "can u", "could u", "can we", "could we"),
    *("would you mind", "do you mind", "any chance you could", "would you be able to", "help me"),
    *("i want", "i need", "we want", "we need", "i'd like", "i would like", "let's", "lets"),
    *("i want to", "i need to", "i'd like to", "i would like to", "i want you to", "i need you to"),
    *("we want to", "we need to", "we'd like to", "i'd like you to", "i would like you to"),
    *("it would be great if you could", "it'd be great if you could", "if you can", "if you could"),
    *("if you don't mind", "when you can", "when you get a chance", "when you have a moment"),
    *("hi", "hello", "hey", "hi there", "hey there", "good morning", "xyglue", "go ahead and"),
    *("a", "an", "and", *".,;:!?()-*•#&+/"),
)
# Nor do these, unless a goal names things of its own: a table may have a column "today".
FILLER = (
    *("just", "simply", "quickly", "quick", "real quick", "really", "maybe", "also", "again"),
    *("now", "right now", "today", "asap", "ok", "okay", "so", "well", "alright", "yo", "um", "uh"),
    *("cheers", "ty", "ta", "lol", "mate", "for us", "a bit", "a little", "try to", "try and"),
    *("need to", "gotta", "time to", "it's time to", "we should", "i think", "i guess", "todo"),
)
