"""Association rules from itemsets with known counts.

`generation.generate_rules` lists the rules that meet `search.RuleConstraints`, `measures` defines
confidence and the others, and `redundancy.find_redundant` marks those that a general one implies.
`recommendation.select_top_candidates` finds the best rules for baskets.
"""
