"""Rare subjects for guided topics. The patterns and the seed words are model-written.

A document is taken to be about a subject if its title, or a contract's file name, matches the pattern. No fit sees
those. The count is a lower bound, since a title may name the subject otherwise.
"""

# By folder and corpus, each subject's pattern and seed words. Most lists have a word that is common elsewhere.
RARE = {
    ("topics", "plos"): {
        "Tuberculosis": (r"tubercul|\bTB\b", ["mycobacterium", "sputum", "lung", "latent"]),
        "Influenza": (r"influenza\b|H\dN\d", ["flu", "pandemic", "hemagglutinin", "vaccine"]),
        "Diabetes": ("diabet|insulin", ["insulin", "glucose", "pancreas"]),
        "Alzheimer's disease": ("alzheimer|amyloid|dementia", ["amyloid", "dementia", "plaque", "memory"]),
        "Circadian rhythms": ("circadian|clock", ["clock", "period", "light", "entrainment"]),
        "Breast cancer": ("breast|mammary", ["mammary", "estrogen", "tumor"]),
        "Aging": (r"\bag(e)?ing|life ?span|longevity|senescen", ["lifespan", "longevity", "senescence", "old"]),
    },
    ("topics", "elife"): {
        "Malaria": ("malaria|plasmodium|falciparum", ["plasmodium", "parasite", "mosquito"]),
        "Sleep": ("sleep", ["wake", "arousal", "night", "rest"]),
        "Autophagy": ("autophag", ["autophagosome", "lysosome", "starvation"]),
        "Smell": ("olfact|odou?r", ["olfactory", "odor", "receptor", "nose"]),
        "Splicing": ("splic", ["spliceosome", "intron", "exon"]),
        "HIV": (r"\bHIV", ["aids", "retrovirus", "viral load", "infection"]),
        "Meiosis": ("meio", ["meiotic", "crossover", "recombination", "gamete"]),
        "Cilia": ("cili|flagell", ["cilium", "axoneme", "basal body", "flagellum"]),
        "Mitochondria": ("mitochondri", ["respiration", "matrix", "membrane potential"]),
        "Vision": ("visual|retina|vision", ["retina", "photoreceptor", "eye", "stimulus"]),
        "Ribosomes": ("ribosom", ["translation", "subunit", "trna"]),
        "Regeneration": ("regenerat", ["blastema", "amputation", "injury", "planarian"]),
    },
    ("spans", "cuad"): {
        "Franchising": ("franchise", ["franchisee", "franchisor", "royalty", "territory"]),
        "Transport": ("transportation", ["carrier", "shipper", "freight", "pipeline"]),
        "Web hosting": ("hosting", ["hosting", "server", "website", "bandwidth"]),
        "Consulting": ("consult", ["consultant", "advice", "independent contractor"]),
        "Joint venture": ("joint ?venture", ["venturer", "capital contribution", "profits and losses"]),
        "Reselling": ("reseller", ["reseller", "resell", "end user", "discount"]),
        "Joint filing": ("joint filing", ["schedule 13d", "beneficial ownership", "statement"]),
        "Endorsement": ("endorsement", ["athlete", "likeness", "personal appearance", "celebrity"]),
        "Outsourcing": ("outsourcing", ["service levels", "transition", "service provider"]),
        "Sponsorship": ("sponsor", ["sponsor", "event", "signage", "logo"]),
        "Underwriting": ("agency agreement", ["prospectus", "offering", "registration statement", "agent"]),
        "Affiliate programs": ("affiliate", ["referral", "commission", "link", "affiliate"]),
    },
    ("topics", "plos-large"): {
        "Prions": (r"prion|scrapie|\bPrP", ["scrapie", "misfolding", "infectious protein"]),
        "Dengue": ("dengue", ["aedes", "serotype", "fever"]),
        "Schizophrenia": ("schizo(?!sacc)|psychosis", ["psychosis", "antipsychotic", "patients"]),
        "Coral reefs": ("coral|reef", ["coral", "reef", "bleaching", "marine"]),
        "Obesity": ("obes|adipos|body mass", ["obese", "body mass index", "fat", "weight"]),
        "Telomeres": ("telomer", ["telomerase", "chromosome end", "shortening"]),
        "Birdsong": ("song|vocal", ["song", "finch", "vocal learning", "call"]),
        "Leishmaniasis": ("leishman", ["leishmania", "sand fly", "lesion", "skin"]),
        "Honey bees": (r"\bbees?\b|honeybee|apis", ["bee", "colony", "queen", "worker"]),
        "Parkinson's disease": ("parkinson|synuclein", ["synuclein", "dopamine", "tremor", "motor"]),
        "Rabies": ("rabies|lyssa", ["dog bite", "virus", "post-exposure"]),
        "Cholera": ("cholera", ["vibrio", "diarrhoea", "water", "outbreak"]),
        "Stroke": ("stroke|ischemi", ["ischemic", "infarct", "cerebral", "blood pressure"]),
        "Depression": ("depress", ["antidepressant", "mood", "anxiety", "symptoms"]),
        "Quorum sensing": ("quorum", ["autoinducer", "cell density", "signal"]),
        "Snakebite": ("snake|venom", ["venom", "antivenom", "bite"]),
        "Open access publishing": (
            r"open.access|publish|journals?\b",
            ["journal", "publisher", "peer review", "author"],
        ),
        "Climate change": ("climat|warming", ["warming", "temperature", "emissions", "rainfall"]),
        "X inactivation": (
            "x.inactiv|x.chromosome|xist|dosage comp",
            ["xist", "dosage compensation", "silencing", "female"],
        ),
        "Leprosy": ("lepr", ["leprae", "nerve damage", "skin"]),
    },
}
