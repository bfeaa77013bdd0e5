"""An encoder with random weights, for a machine that has a checkpoint's configuration and tokenizer only."""

import transformers


def save_random_encoder(encoder, directory):
    config = transformers.AutoConfig.from_pretrained(encoder)
    is_classifier = any(name.endswith("ForSequenceClassification") for name in config.architectures or ())
    model_class = transformers.AutoModelForSequenceClassification if is_classifier else transformers.AutoModel
    transformers.set_seed(0)
    model_class.from_config(config).save_pretrained(directory)
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(directory)
