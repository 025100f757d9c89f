"""Words and phrases that are common on road signs, by language. No place name is among them."""

_PHRASES = {
    "en": """
        access|access only|ahead|airport|all traffic|all routes|all way|area|arrivals|at any time|
        authorized vehicles only|begin|bike lane|bridge|bump|bus lane|bus stop|buses|business|
        car park|caution|center|centre|city centre|city limit|closed|congestion|crossing|crosswalk|
        danger|dead end|delays|departures|detour|dip|diversion|do not block|do not enter|
        do not pass|downtown|east|end|end road work|enforced|entrance|except|except for access|
        except buses|exit|exit only|exits|expect delays|fines doubled|fog|food|freeway|gas|
        give way|hospital|hov|ice|industrial estate|intersection|interstate|junction|jct|keep left|
        keep right|keep clear|lane|lane closed|lane ends|lanes|left|left lane|left turn|limit|
        loading zone|local|lodging|low clearance|maximum|merge|metered|minimum|mph|must|must exit|
        next exit|next left|next right|no|no entry|no exit|no outlet|no parking|no passing|
        no standing|no stopping|no trucks|no turn|no turns|no u turn|north|not|ok|on green|on red|
        one way|only|open|other routes|park and ride|parking|ped xing|pedestrians|photo enforced|
        police|prepare to stop|queue|radar|railroad|ramp|reduce speed|rest area|restricted|right|
        right lane|ring road|road clear|road closed|road work|route|school|services|shoulder|signal|
        slow|slow down|slower traffic|south|speed|speed limit|station|stop|stop here|terminal|
        thru traffic|to|toll|tow away|town centre|traffic|truck route|trucks|tunnel|turn|turn left|
        turn right|university|use|vehicles|visitor|weigh station|weight limit|west|when flashing|
        work zone|wrong way|yield|zone
    """,
    "es": """
        aeropuerto|alto|área de servicio|autopista|autovía|cambio de sentido|carril|ceda el paso|
        centro|centro ciudad|centro comercial|despacio|desvío|estación|este|excepto|hospital|máxima|
        norte|obras|oeste|pare|peaje|peligro|playa|polígono industrial|puente|puerto|retorno|río|
        salida|sur|todas direcciones|túnel|universidad|vehículos|velocidad|vía de servicio|zona
    """,
    "pt": "aeroporto|centro|desvio|devagar|exceto|norte|perigo|ponte|portagem|saída|sul|trânsito",
    "fr": """
        aéroport|aire de|arrêt|autres directions|cédez le passage|centre ville|déviation|est|gare|
        interdit|mairie|nord|ouest|péage|rappel|sauf|sauf riverains|sortie|sud|toutes directions|
        travaux|zone industrielle
    """,
    "it": """
        aeroporto|autostrada|centro|deviazione|eccetto|lavori|ospedale|ovest|senso unico|stazione|
        tangenziale|tutte le direzioni|uscita|zona industriale
    """,
    "de": """
        Achtung|alle Richtungen|Anlieger frei|Ausfahrt|Bahnhof|Baustelle|bei Nässe|Brücke|Dreieck|
        Einbahnstraße|Einfahrt|Ende|Flughafen|frei|Gewerbegebiet|Hafen|Hauptbahnhof|Klinikum|Kreuz|
        Lärmschutz|Messe|Mitte|Nord|Ost|Parkplatz|Polizei|Rathaus|Stadtmitte|Stau|Süd|Umleitung|
        werktags|West|Zentrum|Zone
    """,
    "nl": """
        afrit|andere richtingen|bestemmingsverkeer|centrum|doorgaand verkeer|fietsers|let op|noord|
        omleiding|oost|ring|uit|uitgezonderd|verkeer|zone|zuid
    """,
    "pl": "centrum|droga|koniec|lotnisko|nie dotyczy|objazd|piesi|strefa|uwaga|wjazd|wypadki",
    "cs": "centrum|konec|letiště|mimo|nádraží|objížďka|pozor|výjezd|zóna",
    "sv": "avfart|centrum|flygplats|keskusta|lufthavn|omkjøring|sentrum|udkørsel|utfart",
    "tr": "çıkış|dikkat|dur|havalimanı|şehir merkezi|yavaş",
    "vi": "cầu|chợ|cấm|đi chậm|lối ra|sân bay|thành phố|trung tâm",
    "ru": "аэропорт|внимание|вокзал|выезд|въезд|зона|конец|объезд|стоп|центр",
    "el": "αεροδρόμιο|διόδια|έξοδος|κέντρο|λιμάνι|προσοχή",
}  # fmt: skip

_NAME_TEMPLATES = {
    "en": """
        {} St|{} St|{} Street|{} Rd|{} Rd|{} Road|{} Ave|{} Av|{} Avenue|{} Blvd|{} Dr|{} Drive|
        {} Ln|{} Lane|{} Way|{} Hwy|{} Pkwy|{} Expwy|{} Fwy|{} Pl|{} Ct|{} Park|{} Bridge|{} St.|
        {} Station|{} Center|N {} St|S {} Ave|E {} Rd|W {} St|{} North|{} South|{} East|{} West
    """,
    "es": "calle {}|av. {}|avenida de {}|c/ {}|paseo de {}|plaza {}|ronda {}|{} (norte)|{} sur",
    "pt": "rua {}|av. {}|estrada de {}|praça {}",
    "fr": "rue {}|rue de {}|avenue {}|bd {}|place {}|porte de {}|{}-Centre",
    "it": "via {}|viale {}|piazza {}|corso {}|{} nord",
    "de": "{}straße|{}str.|{}er Straße|{}weg|{}platz|{}-Nord|{}-Süd|{}-Ost|{}-West|-{}|Kreuz {}",
    "nl": "{}straat|{}weg|{}laan|{}-Noord|{}-Zuid",
    "pl": "ul. {}|al. {}|plac {}",
    "sv": "{}vägen|{}gatan|{}vej|{}veien|{}ntie",
    "tr": "{} Cd.|{} Sk.|{} Caddesi",
    "vi": "Đường {}|TP. {}|Cầu {}",
    "ru": "ул. {}|ул.{}|пр. {}|р. {}|{} ш.|пер. {}",
    "el": "Οδός {}|Λεωφ. {}",
    "ko": "{}-ro|{}-daero|{}-gil|{}-dong|{} Stn|{} Jct|{} Br",
}  # fmt: skip


def _split_entries(table: dict[str, str]) -> dict[str, list[str]]:
    return {key: [entry.strip() for entry in text.split("|")] for key, text in table.items()}


PHRASES = _split_entries(_PHRASES)
NAME_TEMPLATES = _split_entries(_NAME_TEMPLATES)
"""The forms of street and district names. `{}` stands for a name."""
