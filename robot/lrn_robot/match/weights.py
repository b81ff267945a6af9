"""The weights and thresholds of the matcher. Points add up like log-odds, and each is at its strongest here.

Bounds on how many candidates are looked at stand beside their indexes.
tests/robot/match/test_weights.py turns each one off, and shows that made-up sites then fare worse.
"""

# What a pair needs.
ENOUGH = 3.3  # the least that can bind
SURE = 6.5  # from here on there is no doubt, given a clear lead
CLEAR_LEAD = 1.4  # over the best rival
#: The least score and the least lead, round by round. Sure pairs go first, so that their nodes drop out and
#: their surroundings count for the rest.
ROUNDS = ((9.0, 1.5), (7.0, 1.0), (4.3, 0.7), (5.5, 0.25), (ENOUGH, 0.7))
SUSPECT = 50  # the least doubt in a near copy, or in a pair that has only a name in common
TRACE = 0.1  # the share of a text that is more than chance leaves
BETTER_NAMED = 1.5  # points by which a node must be named better than its owner, to share it
WORTH_SHOWING = 1.0  # as a place to look for what was lost

# Text.
TEXT = 9.0
EXACT_TEXT = 0.5
TEXT_TO_FIND = -1.5  # so much text, and none of it found, counts against
ONLY_STOCK_PHRASES = -1.0
MERE_NAMESAKE = -1.5  # a section that has nothing of a whole page's text
WORSE_READING = 0.15  # the share of the points that goes by the worse of: with sub-sections, and without
RARE_WORDS = 0.35  # their share in how much was found; they outlive a rewording that breaks most pairs
FOUND_POWER = 0.65  # a third of a text's pairs is far beyond chance
GROWTH_POWER = 0.15  # new text beside the old counts against it, but little, since sections tend to grow
FILLED = 0.7  # a section that is this much old text has not grown
COMMON_TEXT, RARE_TEXT = 0.68, 0.42  # what any text counts for, and what is added if no other section has it
SMALL_SAMPLE = 4  # the weight of a sample that is trusted by two thirds
STOCK = 1 / 3  # the rarity of phrases that nine sections share
RARE = 0.8

# Headings.
HEADING = 2.5
RARE_HEADING = 1.5
HEADING_TO_FIND = -1.5
HEADING_UNDER_SAME_PARENT = 1.0
TITLE = 2.4  # a site seldom gives a page's title, or a long heading, to another subject
SHORT_HEADING = 1.5  # words by which a section's heading must be longer than a title, to tell as much
FULL_TITLE = 2.5  # words
SAME_WORDS = 0.9  # how alike two headings are at most, if they are not the same
SIMILAR_HEADING = 0.3  # how alike two must be to be worth mentioning
OTHER_SUBJECT = -4.0

# Addresses.
PAGE_ADDRESS = 2.0
FILE_NAME = 3.0
CHOSEN_ANCHOR = 2.8
GENERATED_ANCHOR = 0.8
STAYED = 3.0  # both its heading and its address are as they were
ID = 1.0
QUALIFIED_NAME = 2.3  # its id also says what the heading does not, such as the class of a method
ID_NOT_KEPT = -2.0  # by a function or the like that left its page, where nearly all others kept theirs
RENAMING = 1.5  # the address changed just as many others did
RENAMED_ALIKE = 4  # sure pairs, from which on a change of address is a renaming
IMPLIED = 0.75  # how much an address counts if some of its words went to or from its path or headings
SIMILAR_ADDRESS = 0.6  # how much an address counts at most, if some of its words changed

# Links.
LINK_TEXT = 2.5  # a link that led to it has the same text, and leads there
LINKS_TO_IT = 1.5  # what linked to it links there
LINKS_FROM_IT = 1.5
LINKS_TO_ITS_PARTS = 3.5
TEASER_WORDS = 120  # a longer text is more than a teaser

# Surroundings.
PARENT = 2.0
PAGE = 1.0
NEIGHBOUR = 0.6
CHILDREN = 2.5
SPLIT_OFF = 1.4  # it is now a page, to which its old page links
LEFT_BEHIND = -0.3
REDIRECTED = 5.0
WAS_LOST = -1.0  # each later build is another chance of a coincidence

# Text that lost its heading, and is now part of another section.
DISTINCTIVE = 8  # the weight of a sample below which text may be shared by chance
MERGED_NEARBY = 0.55  # the share of it that must be found on its own page, or with its sub-sections
MERGED_AFAR = 0.8
MOST = 0.5  # the middle of any share or rarity: of a text, of sub-sections, of a name
